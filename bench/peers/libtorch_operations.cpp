#include "libtorch.hpp"

namespace bench {

namespace {

Tensor normal(const Arguments& sizes) { return at::randn(sizes.sizes()); }

Step time_add(const Arguments& sizes) {
  return [x = normal(sizes), y = normal(sizes)] { const Tensor z = x + y; };
}

Step time_tanh(const Arguments& sizes) {
  return [x = normal(sizes)] { x.tanh(); };
}

Step time_sum(const Arguments& sizes) {
  return [x = normal(sizes)] { x.sum(0); };
}

Step time_matmul(const Arguments& sizes) {
  const auto operand = [&](size_t which) {
    const bool transposed = sizes.count() > 3 && sizes.word(3).at(which) == 't';
    const Tensor matrix = at::randn({sizes[which], sizes[which + 1]});
    return transposed ? matrix.t().contiguous().t() : matrix;
  };
  return [x = operand(0), y = operand(1)] { x.mm(y); };
}

Step time_l2(const Arguments& sizes) {
  return with_gradient(normal(sizes).flatten(), [](const Tensor& x) { return x.dot(x) * 0.5; });
}

Step cross_entropy_against(const Tensor& labels, const Arguments& sizes) {
  return with_gradient(normal(sizes), [labels](const Tensor& logits) {
    return at::cross_entropy_loss(logits, labels);
  });
}

Step time_xent(const Arguments& sizes) {
  return cross_entropy_against(normal(sizes).softmax(1), sizes);
}

Step time_sparse_xent(const Arguments& sizes) {
  return cross_entropy_against(normal(sizes).argmax(1), sizes);
}

Step time_chain(const Arguments& sizes) {
  return with_gradient(at::randn({sizes[1]}), [links = sizes[0]](Tensor h) {
    for (int64_t i = 0; i < links; ++i) h = (h * 0.9 + 0.1).tanh();
    return h.sum();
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
