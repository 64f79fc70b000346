#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <reel/core/config.hpp>
#include <reel/internal/fail.hpp>

namespace reel::detail {

/// What users have registered of one kind, by name. Any thread may add or find.
template <class Entry>
class Registry {
 public:
  static Registry& instance() {
    static Registry registry;
    return registry;
  }

  void add(std::string name, Entry entry) {
    if (!entry) fail<ValueError>("cannot register an empty function as \"{}\"", name);
    const std::lock_guard lock(mutex_);
    entries_.insert_or_assign(std::move(name), std::move(entry));
  }
  /// An empty function if there is none.
  Entry find(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found == entries_.end() ? Entry() : found->second;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

template <class Handle>
using ClassRegistry = Registry<std::function<Handle(const Config&)>>;

}  // namespace reel::detail
