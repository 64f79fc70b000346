#include <reel/layers/dense.hpp>

#include "builtin.hpp"

namespace reel::layers {

namespace {

class DenseLayer final : public Builtin {
 public:
  DenseLayer(int64_t units, const DenseOptions& options)
      : Builtin({"Dense", options, {{"units", units}}}, along_last_axis),
        units_(units),
        options_(options) {
    require_positive({"Dense", "units"}, units);
  }

  void build(const Shape& input) override {
    kernel_ = add_kernel({fixed_size(input, -1), units_}, options_);
    if (options_.use_bias) bias_ = add_bias({units_}, options_);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    return activate_fused(options_.activation, context, [&](FusedActivation fused) {
      return dense(x, kernel_, value_of(bias_), fused);
    });
  }

 private:
  int64_t units_;
  DenseOptions options_;
  Variable kernel_;
  Variable bias_;
};

}  // namespace

Dense::Dense(int64_t units, const DenseOptions& options) : Layer(DenseLayer(units, options)) {}

}  // namespace reel::layers
