#include "give_through.hpp"

#include <reel/ops/views.hpp>

namespace reel {

void detail::give_gradients(Backward& pass, GradientTape& tape, const Tensors& outputs,
                            std::span<const Source> sources) {
  Tensors targets;
  Tensors upstreams;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (!outputs[i].defined() || !pass.has_upstream(i)) continue;
    targets.push_back(outputs[i]);
    upstreams.push_back(pass.take_upstream(i));
  }
  if (targets.empty()) return;

  Tensors gradients =
      tape.gradient(targets, sources,
                    {.output_gradients = upstreams, .unconnected_gradients = Unconnected::zero});
  auto gradient = gradients.begin();
  for (int i = 0; i < pass.input_count(); ++i) {
    if (pass.needs(i)) pass.give(i, std::move(*gradient++));
  }
}

void detail::give_through(Backward& pass, const Backward::Unfused& unfused) {
  GradientTape tape({.watch_accessed_variables = false});
  Tensors inputs;
  Tensors sources;
  for (int i = 0; i < pass.input_count(); ++i) {
    inputs.push_back(pass.input(i));
    if (!pass.needs(i)) continue;
    // A view of its own, since one tensor may have been passed as several of the inputs.
    inputs[i] = reshape(inputs[i], inputs[i].shape());
    tape.watch(sources.emplace_back(inputs[i]));
  }
  give_gradients(pass, tape, unfused(inputs), std::vector<Source>(sources.begin(), sources.end()));
}

}  // namespace reel
