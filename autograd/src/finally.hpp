#pragma once

#include <utility>

namespace reel::detail {

/// Runs an action at the end of the scope, however that is reached.
template <class Action>
class Finally {
 public:
  explicit Finally(Action action) : action_(std::move(action)) {}
  ~Finally() { action_(); }
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;

 private:
  Action action_;
};

}  // namespace reel::detail
