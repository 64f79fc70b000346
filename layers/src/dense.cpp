#include <reel/layers/dense.hpp>

#include "builtin.hpp"
#include "fusion.hpp"

namespace reel::layers {

namespace {

class DenseLayer final : public Builtin {
 public:
  DenseLayer(int64_t units, const DenseOptions& options)
      : Builtin({"Dense", options, {{"units", units}}}, along_last_axis),
        units_(units),
        options_(options) {
    require_positive({"Dense", "units"}, units);
    if (options.activation.is(activations::linear)) note_taker(*this, detail::Sequel::relu);
  }

  void build(const Shape& input) override {
    kernel_ = add_kernel({fixed_size(input, -1), units_}, options_);
    if (options_.use_bias) bias_ = add_bias({units_}, options_);
  }

  Tensor call(const Tensor& x, CallContext& context) const override {
    return activate_fused(options_.activation, context, [&](FusedActivation fused) {
      if (detail::Offer* const offer = detail::Offer::to(*this, context)) {
        offer->take();
        fused = "relu";
      }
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
