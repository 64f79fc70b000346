// The training workloads in libtorch, as fast as it goes: channels-last images, ReLU in place, its
// fused recurrent, attention and Adam kernels, and no modules in between.
#include <cmath>
#include <memory>

#include "libtorch.hpp"

namespace bench {

namespace {

using Function = std::function<Tensor(const Tensor&)>;

/// Makes layers as functions, and keeps their weights.
class Network {
 public:
  Tensor weight(const Tensor& initial) { return weights_.emplace_back(initial).requires_grad_(); }
  Tensor kernel(at::IntArrayRef shape) {
    const Tensor values = at::randn(shape);
    const auto layout =
        shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
    return weight((values / std::sqrt(values[0].numel())).contiguous(layout));
  }
  Tensor bias(int64_t size) { return weight(at::zeros({size})); }

  Function dense(int64_t in, int64_t out) {
    return [w = kernel({out, in}), b = bias(out)](const Tensor& x) { return at::linear(x, w, b); };
  }

  Function normalized_conv(int64_t in, int64_t out) {
    return [w = kernel({out, in, 3, 3}), scale = weight(at::ones({out})), offset = bias(out),
            mean = at::zeros({out}), variance = at::ones({out})](const Tensor& x) {
      return at::batch_norm(at::conv2d(x, w, {}, 1, 1), scale, offset, mean, variance, true, 0.01,
                            1e-3, false);
    };
  }

  Function layer_norm(int64_t width) {
    return [width, scale = weight(at::ones({width})), offset = bias(width)](const Tensor& x) {
      return at::layer_norm(x, {width}, scale, offset);
    };
  }

  /// One step of Adam on the cross-entropy of `logits_of(x)` against random labels.
  Step training_step(const Function& logits_of, const Tensor& x) const {
    const Tensor labels = at::randn_like(logits_of(x).detach()).argmax(1);
    std::vector<Tensor> first_moments;
    std::vector<Tensor> second_moments;
    for (const Tensor& each : weights_) {
      first_moments.push_back(at::zeros_like(each));
      second_moments.push_back(at::zeros_like(each));
    }
    const std::vector<Tensor> counts(weights_.size(), at::zeros({}));
    return [=, weights = weights_] {
      auto gradients =
          torch::autograd::grad({at::cross_entropy_loss(logits_of(x), labels)}, weights);
      const at::NoGradGuard no_grad;
      // The fused update walks memory, so each gradient must be laid out like its weight.
      for (size_t i = 0; i < weights.size(); ++i) {
        if (gradients[i].strides() == weights[i].strides()) continue;
        gradients[i] = at::empty_like(weights[i]).copy_(gradients[i]);
      }
      *counts[0].data_ptr<float>() += 1;
      at::_fused_adam_(weights, gradients, first_moments, second_moments, {}, counts, 1e-3, 0.9,
                       0.999, 0, 1e-7, false, false);
    };
  }

 private:
  std::vector<Tensor> weights_;
};

Tensor images(int64_t batch, int64_t side, int64_t channels) {
  return at::randn({batch, channels, side, side}).contiguous(at::MemoryFormat::ChannelsLast);
}

Function perceptron(Network& network, const Arguments& sizes) {
  std::vector<Function> layers;
  for (size_t i = 2; i < sizes.count(); ++i)
    layers.push_back(network.dense(sizes[i - 1], sizes[i]));
  return [layers](Tensor h) {
    for (size_t i = 0; i + 1 < layers.size(); ++i) h = layers[i](h).relu_();
    return layers.back()(h);
  };
}

Step mlp(const Arguments& sizes) {
  Network network;
  const Function logits_of = perceptron(network, sizes);
  return network.training_step(logits_of, at::randn({sizes[0], sizes[1]}));
}

Step predict(const Arguments& sizes) {
  Network network;
  return [logits_of = perceptron(network, sizes), x = at::randn({sizes[0], sizes[1]})] {
    const at::InferenceMode inference;
    logits_of(x);
  };
}

template <bool separable>
Step cnn(const Arguments& sizes) {
  Network network;
  std::vector<Function> layers;
  int64_t side = sizes[1];
  for (size_t i = 3; i < sizes.count(); ++i, side = (side - 2) / 2) {
    const int64_t in = sizes[i - 1];
    const int64_t window = separable ? 1 : 3;
    if (separable) {
      layers.emplace_back([in, w = network.kernel({in, 1, 3, 3})](const Tensor& x) {
        return at::conv2d(x, w, {}, 1, at::IntArrayRef{0}, 1, in);
      });
    }
    layers.emplace_back([w = network.kernel({sizes[i], in, window, window}),
                         b = network.bias(sizes[i])](const Tensor& x) {
      return at::max_pool2d(at::conv2d(x, w, b).relu_(), 2);
    });
  }
  const Function head = network.dense(side * side * sizes[sizes.count() - 1], 10);
  const auto logits_of = [=](Tensor h) {
    for (const Function& layer : layers) h = layer(h);
    return head(h.permute({0, 2, 3, 1}).flatten(1));
  };
  return network.training_step(logits_of, images(sizes[0], sizes[1], sizes[2]));
}

Step resnet(const Arguments& sizes) {
  Network network;
  const int64_t width = sizes[2];
  const Function stem = network.normalized_conv(3, width);
  std::vector<Function> blocks;
  blocks.reserve(sizes[3]);
  for (int64_t i = 0; i < sizes[3]; ++i) {
    blocks.emplace_back([first = network.normalized_conv(width, width),
                         second = network.normalized_conv(width, width)](const Tensor& x) {
      return second(first(x).relu_()).add_(x).relu_();
    });
  }
  const auto logits_of = [=, head = network.dense(width, 10)](const Tensor& x) {
    Tensor h = stem(x).relu_();
    for (const Function& block : blocks) h = block(h);
    return head(h.mean({2, 3}));
  };
  return network.training_step(logits_of, images(sizes[0], sizes[1], 3));
}

template <int gates>
Step recurrent(const Arguments& sizes) {
  Network network;
  const int64_t units = sizes[3];
  const std::vector<Tensor> cell{network.kernel({gates * units, sizes[2]}),
                                 network.kernel({gates * units, units}),
                                 network.bias(gates * units), network.bias(gates * units)};
  const auto logits_of = [cell, zero = at::zeros({1, sizes[0], units}),
                          head = network.dense(units, 10)](const Tensor& x) {
    const Tensor last =
        gates == 4 ? std::get<1>(at::lstm(x, {zero, zero}, cell, true, 1, 0, true, false, true))
                   : std::get<1>(at::gru(x, zero, cell, true, 1, 0, true, false, true));
    return head(last[0]);
  };
  return network.training_step(logits_of, at::randn({sizes[0], sizes[1], sizes[2]}));
}

Step gpt(const Arguments& sizes) {
  Network network;
  const int64_t width = sizes[2];
  const int64_t vocabulary = sizes[5];
  std::vector<Function> residuals;
  for (int64_t i = 0; i < sizes[4]; ++i) {
    residuals.emplace_back([heads = sizes[3], norm = network.layer_norm(width),
                            project = network.dense(width, 3 * width),
                            combine = network.dense(width, width)](const Tensor& x) {
      const auto parts =
          project(norm(x)).unflatten(2, {3, heads, -1}).permute({2, 0, 3, 1, 4}).unbind();
      return combine(at::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, true)
                         .transpose(1, 2)
                         .flatten(2));
    });
    residuals.emplace_back([norm = network.layer_norm(width), up = network.dense(width, 4 * width),
                            down = network.dense(4 * width, width)](const Tensor& x) {
      return down(at::gelu(up(norm(x))));
    });
  }
  const auto logits_of = [=, table = network.weight(at::randn({vocabulary, width})),
                          places = network.weight(at::randn({sizes[1], width})),
                          norm = network.layer_norm(width),
                          head = network.dense(width, vocabulary)](const Tensor& tokens) {
    Tensor h = at::embedding(table, tokens) + places;
    for (const Function& residual : residuals) h = h + residual(h);
    return head(norm(h)).flatten(0, 1);
  };
  return network.training_step(logits_of, at::randint(vocabulary, {sizes[0], sizes[1]}, at::kLong));
}

Step embedding(const Arguments& sizes) {
  Network network;
  const auto logits_of = [table = network.weight(at::randn({sizes[2], sizes[3]})),
                          head = network.dense(sizes[3], 10)](const Tensor& tokens) {
    return head(at::embedding(table, tokens).mean(1));
  };
  return network.training_step(logits_of, at::randint(sizes[2], {sizes[0], sizes[1]}, at::kLong));
}

}  // namespace

Kinds training_kinds() {
  return {{"mlp", mlp},       {"cnn", cnn<false>},      {"separable", cnn<true>},
          {"resnet", resnet}, {"lstm", recurrent<4>},   {"gru", recurrent<3>},
          {"gpt", gpt},       {"embedding", embedding}, {"predict", predict}};
}

}  // namespace bench
