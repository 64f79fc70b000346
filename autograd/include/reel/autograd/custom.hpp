// Changing how a part of a computation is differentiated.
#pragma once

#include <functional>
#include <reel/autograd/tape.hpp>
#include <reel/core/generator.hpp>
#include <vector>

namespace reel {

/// `value`, with a gradient that flows only through `rule`.
///
/// `rule` gets the gradient of the result and returns one for each of `inputs`, in which an
/// undefined tensor stands for zeros. It runs in the backward pass, so it must capture by value
/// whatever does not live that long. If it is made of ops, it can be differentiated in turn.
Tensor custom_gradient(const Tensor& value, const TensorList& inputs,
                       std::function<TensorList(const Tensor&)> rule);
/// The same for several values. `rule` gets a gradient for each: zeros for one that is not used.
Tensors custom_gradient(const Tensors& values, const TensorList& inputs,
                        std::function<TensorList(const Tensors&)> rule);

struct RecomputeOptions {
  /// The generators, other than the default one, from which the function draws.
  std::vector<random::Generator*> generators{};
  /// The variables that it reads only through `constant()`. A layer's need no listing.
  Variables variables{};
};

/// `function(x)`, for which tapes keep only the input and the result: the backward pass calls
/// `function` again. This trades one more forward pass for the memory of all that lies between.
///
/// Gradients also reach the variables that `function` reads and the tensors that it captures. The
/// second call sees those variables, the random generators and the layers' mode, masks and state as
/// the first one did, and leaves no change in any. If it still gives another result, `gradient`
/// throws. `function` must capture by value whatever does not live until then.
Tensor recompute_grad(std::function<Tensor(const Tensor&)> function, const Tensor& x,
                      const RecomputeOptions& options = {});
/// The same for several inputs and results.
Tensors recompute_grad(std::function<TensorList(const Tensors&)> function, const Tensors& inputs,
                       const RecomputeOptions& options = {});

}  // namespace reel
