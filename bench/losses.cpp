#include <reel/autograd.hpp>
#include <reel/metrics.hpp>

#include "reel_targets.hpp"

namespace bench {

namespace {

/// Module is a Loss, or a CompiledLoss around one.
template <class Module>
Step time_loss(const Arguments& words) {
  const Targets targets(words);
  return [module = Module(reel::Loss::from_config(config_of(targets))),
          y_true = tensor_of(targets.y_true), y_pred = tensor_of(targets.y_pred)] {
    reel::GradientTape tape;
    tape.watch(y_pred);
    tape.gradient(module(y_true, y_pred), y_pred);
  };
}

}  // namespace

Kinds loss_kinds() {
  return {{"loss", time_loss<reel::Loss>}, {"compiled_loss", time_loss<reel::CompiledLoss>}};
}

}  // namespace bench
