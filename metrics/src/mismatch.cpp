#include "mismatch.hpp"

#include <reel/ops/reductions.hpp>

namespace reel::detail {

std::string_view mismatch_between(const Loss& loss, const losses::Batch& batch) {
  const Config config = loss.config();
  const Config* from_logits = config.at("config").find("from_logits");
  const Tensor& y_pred = batch.y_pred;
  if (from_logits == nullptr || y_pred.size() == 0) return "";
  const bool is_activated = batch.logits.values.defined();
  if (*from_logits == true) {
    return is_activated ? "from_logits is set, but the output has been through a softmax or sigmoid"
                        : "";
  }
  if (!is_activated) {
    return min(y_pred.detached()).item<double>() < 0
               ? "the output is negative, and so no probability; set from_logits"
               : "";
  }
  const bool is_constant =
      batch.logits.activation.is<"softmax">() && y_pred.shape(batch.logits.axis) == 1;
  return is_constant ? "the softmax of one value is always 1; use a sigmoid" : "";
}

}  // namespace reel::detail
