#include "callback_list.hpp"

#include <algorithm>
#include <reel/internal/fail.hpp>

#include "model_state.hpp"

namespace reel {

namespace detail {

CallbackList::CallbackList(const std::vector<Callback>& callbacks, const Model& trained,
                           RunInfo info)
    : model(trained), run(std::move(info)) {
  run.verbose = verbosity(run.verbose, run.is_chief);
  for (const Callback& callback : callbacks) {
    if (callback.hooks_->owner_ != nullptr || std::ranges::count(hooks_, callback.hooks_) > 0) {
      fail<ValueError>("callback {} is in use already; each serves one run, once", hooks_.size());
    }
    hooks_.push_back(callback.hooks_);
    follows_batches_ |= callback.follows_batches_;
  }
  // Logs take all the ranks to merge, even if only one has a callback that reads them.
  follows_batches_ = ModelState::of(model).replicas().any(follows_batches_);
  for (const auto& each : hooks_) each->owner_ = this;
}

CallbackList::~CallbackList() {
  for (const auto& each : hooks_) each->owner_ = nullptr;
}

void CallbackList::begin_training() {
  for (const auto& each : hooks_) {
    each->on_train_begin();
    if (!run.log_names) continue;
    for (std::string& name : each->added_logs()) {
      if (std::ranges::count(*run.log_names, name) == 0) run.log_names->push_back(std::move(name));
    }
  }
}

}  // namespace detail

detail::CallbackList& CallbackHooks::owner() const {
  if (owner_ == nullptr) fail("the callback is not part of a fit or an evaluation");
  return *owner_;
}

const Model& CallbackHooks::model() const { return owner().model; }
const RunInfo& CallbackHooks::run() const { return owner().run; }

void CallbackHooks::print(std::string_view line) const {
  if (!run().is_chief) return;
  if (owner().bar) owner().bar->erase();
  detail::print_line(line);
}

}  // namespace reel
