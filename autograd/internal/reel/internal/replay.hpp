// How recompute_grad calls a function again amid what surrounded its first call. Layers have such
// surroundings (a mode, masks, extra losses and state), of which autograd knows nothing.
#pragma once

#include <functional>
#include <memory>
#include <reel/core/variable.hpp>
#include <span>

namespace reel::detail {

/// What surrounds a function just before its first call.
class Surroundings {
 public:
  using Function = std::function<Tensors()>;
  virtual ~Surroundings() = default;

  /// Both give the function's results, followed by those that it left here. The second call leaves
  /// no trace.
  virtual Tensors call_first(const Function& function) const = 0;
  virtual Tensors call_again(const Function& function) const = 0;
  /// Right after `call_first`: from now on `after` stands for `before`, which is what that gave.
  virtual void replace(std::span<const Tensor> before, std::span<const Tensor> after) const = 0;
};

struct ReplayHooks {
  /// Null until a layer has run on this thread. It gives null where nothing surrounds a call.
  std::unique_ptr<Surroundings> (*surroundings)() = nullptr;
  /// During a first call, the listener for `note_state`.
  const std::function<void(const Variable&)>* on_state = nullptr;
};
extern constinit thread_local ReplayHooks replay_hooks;

/// Says that `variable` is about to be read as a constant or changed, so that a second call starts
/// from the value that it has now.
inline void note_state(const Variable& variable) {
  if (replay_hooks.on_state != nullptr) (*replay_hooks.on_state)(variable);
}

}  // namespace reel::detail
