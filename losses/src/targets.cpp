#include <limits>
#include <reel/internal/element.hpp>
#include <reel/internal/layout.hpp>
#include <reel/internal/op.hpp>
#include <reel/internal/targets.hpp>
#include <reel/ops.hpp>

namespace reel::losses {

void require_defined(const Tensor& y_true, const Tensor& y_pred) {
  if (!y_true.defined()) fail<ValueError>("y_true is an undefined tensor");
  if (!y_pred.defined()) fail<ValueError>("y_pred is an undefined tensor");
}

}  // namespace reel::losses
