#include <reel/layers/recurrent.hpp>

#include "recurrent.hpp"

namespace reel::layers {

namespace {

/// A wrapper leaves its input's dtype to the layer within.
constexpr LayerTraits wrapper_traits = {.cast = LayerTraits::Cast::none, .min_rank = 3};

Recurrent& recurrent(const Layer& layer) {
  auto* found = layer.as<Recurrent>();
  if (found == nullptr) {
    fail<ValueError>("Bidirectional: takes a SimpleRNN, LSTM or GRU, but got a {}",
                     layer.class_name());
  }
  return *found;
}

Layer copy_of(const Layer& layer, const std::string& prefix, bool go_backwards) {
  const std::string& name = layer.name();
  return recurrent(layer).copy(name.starts_with(prefix) ? name : prefix + name, go_backwards);
}

class BidirectionalLayer final : public Builtin {
 public:
  BidirectionalLayer(const Layer& layer, const BidirectionalOptions& options)
      : Builtin({"Bidirectional", options}, wrapper_traits),
        behaviour_(recurrent(layer).behaviour()),
        merge_mode_(options.merge_mode),
        forward_(add_layer("forward_layer", copy_of(layer, "forward_", behaviour_.go_backwards))),
        backward_(add_layer("backward_layer", options.backward_layer
                                                  ? *options.backward_layer
                                                  : copy_of(layer, "backward_", true))) {
    const Recurrent::Behaviour other = recurrent(backward_).behaviour();
    if (other.go_backwards == behaviour_.go_backwards) {
      fail<ValueError>("Bidirectional: the two layers must differ in go_backwards");
    }
    if (other.return_sequences != behaviour_.return_sequences ||
        other.return_state != behaviour_.return_state || other.stateful != behaviour_.stateful) {
      fail<ValueError>(
          "Bidirectional: the two layers must agree in return_sequences, return_state and "
          "stateful");
    }
    state_count_ = behaviour_.state_count + other.state_count;
    for (const Layer& part : {forward_, backward_}) {
      recurrent(part).set_zero_output_for_mask(behaviour_.return_sequences);
    }
  }

  TensorPack call_many(std::span<const Tensor> inputs, CallContext& context) const override {
    const std::span<const Tensor> state = LayerInputs(context.arguments().initial_state);
    if (!state.empty() && state.size() != state_count_) {
      fail<ValueError>("takes an initial_state of {} tensors, but got {}", state_count_,
                       state.size());
    }
    const auto run = [&](const Layer& layer, std::span<const Tensor> own_state) {
      return layer.outputs(inputs, {.initial_state = TensorPack(own_state),
                                    .skip_masked_steps = context.arguments().skip_masked_steps});
    };
    const size_t forward_states = state.empty() ? 0 : behaviour_.state_count;
    const TensorPack ahead = run(forward_, state.first(forward_states));
    const TensorPack back = run(backward_, state.subspan(forward_states));

    Tensors outputs = merged(ahead[0], behaviour_.return_sequences ? flip(back[0], 1) : back[0]);
    if (behaviour_.return_sequences) {
      for (const Tensor& output : outputs) context.set_mask(output, context.mask(inputs[0]));
    }
    outputs.insert(outputs.end(), ahead.begin() + 1, ahead.end());
    outputs.insert(outputs.end(), back.begin() + 1, back.end());
    return outputs;
  }

  Config options() const override {
    Config config = Builtin::options();
    config.set("layer", forward_.config());
    config.set("backward_layer", backward_.config());
    return config;
  }

 private:
  Tensors merged(const Tensor& ahead, const Tensor& back) const {
    if (!merge_mode_) return {ahead, back};
    if (merge_mode_->is<"concat">()) return {concatenate({ahead, back}, -1)};
    if (merge_mode_->is<"mul">()) return {ahead * back};
    return {merge_mode_->is<"sum">() ? ahead + back : (ahead + back) / 2};
  }

  Recurrent::Behaviour behaviour_;
  std::optional<MergeMode> merge_mode_;
  Layer forward_;
  Layer backward_;
  size_t state_count_;
};

class TimeDistributedLayer final : public Builtin {
 public:
  TimeDistributedLayer(const Layer& layer, const LayerOptions& options)
      : Builtin({"TimeDistributed", options}, wrapper_traits), layer_(add_layer("layer", layer)) {}

  Tensor call(const Tensor& x, CallContext& context) const override {
    const Shape steps = x.shape().slice(0, 2);
    const auto fold = [&](const Tensor& t) {
      return reshape(t, t.shape().without(0).with(0, steps.product()));
    };
    const auto unfold = [&](const Tensor& t) {
      return reshape(t, steps.followed_by(t.shape().without(0)));
    };

    const Tensor samples = fold(x);
    const Tensor mask = context.mask(x);
    if (mask.defined() && mask.rank() == x.rank() - 1) {
      context.set_mask(samples, fold(broadcast_to(mask, x.shape().without(-1))));
    }
    const Tensor results = layer_(samples);
    Tensor y = unfold(results);

    if (const Tensor inner_mask = context.mask(results); inner_mask.defined()) {
      context.set_mask(y, unfold(inner_mask));
    } else if (mask.defined()) {
      // The layer has used up any finer mask, and a step remains if any part of it was there.
      context.set_mask(y, any(mask, axis_range(2, mask.rank())));
    }
    if (const Logits logits = context.logits(results); logits.values.defined()) {
      context.set_logits(y, {logits.kind, unfold(logits.values)});
    }
    return y;
  }

  Config options() const override {
    Config config = Builtin::options();
    config.set("layer", layer_.config());
    return config;
  }

 private:
  Layer layer_;
};

}  // namespace

Bidirectional::Bidirectional(const Layer& layer, const BidirectionalOptions& options)
    : Layer(BidirectionalLayer(layer, options)) {}

TimeDistributed::TimeDistributed(const Layer& layer, const LayerOptions& options)
    : Layer(TimeDistributedLayer(layer, options)) {}

}  // namespace reel::layers
