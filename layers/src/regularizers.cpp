#include <reel/layers/regularizers.hpp>

#include "builtin.hpp"

namespace reel {

Tensor Regularizer::operator()(const Tensor& x) const {
  if (!defined()) return zeros({}, x.dtype());
  const Tensor penalty = function()(x);
  return penalty.rank() == 0 ? penalty : sum(penalty);
}

namespace regularizers {

namespace {

Regularizer elastic_net(const char* class_name, Config options, double l1, double l2) {
  require_not_negative({class_name, "l1"}, l1);
  require_not_negative({class_name, "l2"}, l2);
  return {class_name, std::move(options), [=](const Tensor& x) {
            if (l1 == 0) return l2 == 0 ? zeros({}, x.dtype()) : l2_loss(x) * (2 * l2);
            const Tensor lasso = sum(abs(x)) * l1;
            return l2 == 0 ? lasso : lasso + l2_loss(x) * (2 * l2);
          }};
}

}  // namespace

Regularizer L1(double l1) { return elastic_net("L1", Config::object({{"l1", l1}}), l1, 0); }
Regularizer L2(double l2) { return elastic_net("L2", Config::object({{"l2", l2}}), 0, l2); }

Regularizer L1L2(const L1L2Options& options) {
  return elastic_net("L1L2", to_config(options), options.l1, options.l2);
}

Regularizer OrthogonalRegularizer(const OrthogonalOptions& options) {
  require_not_negative({"OrthogonalRegularizer", "factor"}, options.factor);
  return {"OrthogonalRegularizer", to_config(options), [=](const Tensor& x) {
            if (x.rank() != 2) {
              fail<ShapeError>("OrthogonalRegularizer: takes a matrix, but got shape {}",
                               x.shape());
            }
            const Tensor rows = normalize(options.mode.is<"rows">() ? x : transpose(x));
            const int64_t pairs = rows.shape(0) * (rows.shape(0) - 1) / 2;
            return sum(abs(triu(matmul(rows, transpose(rows)), 1))) *
                   (options.factor / static_cast<double>(std::max<int64_t>(pairs, 1)));
          }};
}

}  // namespace regularizers

}  // namespace reel
