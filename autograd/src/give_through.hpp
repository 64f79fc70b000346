#pragma once

#include <reel/autograd/tape.hpp>
#include <reel/internal/recording.hpp>

namespace reel::detail {

/// Gives the inputs that `pass` needs their gradients, from a `tape` on which the op's first
/// `outputs` were computed again from `sources`, one for each of those inputs.
void give_gradients(Backward& pass, GradientTape& tape, const Tensors& outputs,
                    std::span<const Source> sources);

/// What `Backward::give_through` does: runs `unfused` under a tape of its own, and differentiates
/// it.
void give_through(Backward& pass, const Backward::Unfused& unfused);

}  // namespace reel::detail
