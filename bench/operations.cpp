// Single operations, each with the allocation of its result.
#include <reel/autograd.hpp>

#include "harness.hpp"

namespace bench {

namespace {

using namespace reel;

Tensor normal(const Arguments& sizes) { return random::normal(Shape(sizes.sizes())); }

/// Times `function` and its gradient, through a tape.
template <class Function>
Step with_gradient(const Tensor& x, const Function& function) {
  return [=] {
    GradientTape tape;
    tape.watch(x);
    tape.gradient(function(x), x);
  };
}

Step time_add(const Arguments& sizes) {
  return [x = normal(sizes), y = normal(sizes)] { const Tensor z = x + y; };
}

Step time_tanh(const Arguments& sizes) {
  return [x = normal(sizes)] { tanh(x); };
}

Step time_sum(const Arguments& sizes) {
  return [x = normal(sizes)] { sum(x, 0); };
}

/// m, k, n, and optionally which operands lie transposed: "nn", "tn", "nt" or "tt".
Step time_matmul(const Arguments& sizes) {
  const auto operand = [&](size_t which) {
    const bool transposed = sizes.count() > 3 && sizes.word(3).at(which) == 't';
    const Shape shape{sizes[which], sizes[which + 1]};
    return transposed ? transpose(random::normal({shape[1], shape[0]})) : random::normal(shape);
  };
  return [x = operand(0), y = operand(1)] { matmul(x, y); };
}

Step time_l2(const Arguments& sizes) { return with_gradient(normal(sizes), l2_loss); }

Step time_xent(const Arguments& sizes) {
  return with_gradient(normal(sizes), [labels = softmax(normal(sizes))](const Tensor& logits) {
    return mean(softmax_cross_entropy_with_logits(labels, logits));
  });
}

Step time_sparse_xent(const Arguments& sizes) {
  return with_gradient(normal(sizes), [labels = argmax(normal(sizes), -1)](const Tensor& logits) {
    return mean(sparse_softmax_cross_entropy_with_logits(labels, logits));
  });
}

Step time_chain(const Arguments& sizes) {
  return with_gradient(random::normal({sizes[1]}), [links = sizes[0]](Tensor h) {
    for (int64_t i = 0; i < links; ++i) h = tanh(h * 0.9 + 0.1);
    return sum(h);
  });
}

}  // namespace

Kinds operation_kinds() {
  return {{"add", time_add},
          {"tanh", time_tanh},
          {"sum", time_sum},
          {"matmul", time_matmul},
          {"l2", time_l2},
          {"xent", time_xent},
          {"sparse_xent", time_sparse_xent},
          {"chain", time_chain}};
}

}  // namespace bench
