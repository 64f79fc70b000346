#include <reel/ops.hpp>

#include "record.hpp"

namespace reel::detail {

Tensor run_jacobian(Record& record, const Tensor& target, const Source& source, int batch_rank) {
  const auto [source_shape, dtype] = source.spec();
  const Shape sample_shape = target.shape().slice(batch_rank, target.rank());
  const Shape shape =
      target.shape().followed_by(source_shape.slice(batch_rank, source_shape.rank()));
  if (shape.product() == 0) return zeros(shape, dtype);

  const Tensor positions = reshape(arange(sample_shape.product(), DType::int64), sample_shape);
  Tensors rows(positions.size());
  for (int64_t i = 0; i < positions.size(); ++i) {
    const Tensor seed = broadcast_to(cast(positions == i, target.dtype()), target.shape());
    run_backward(record, {&target, 1}, {&source, 1}, {.output_gradients = seed}, false,
                 {&rows[i], 1});
    rows[i] = reshape(rows[i], {source_shape.product(0, batch_rank), -1});
  }
  return reshape(stack(rows, 1), shape);
}

}  // namespace reel::detail
