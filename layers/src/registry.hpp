// Finding classes by name: the library's in a constant table, and users' in a registry.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <reel/core/config.hpp>
#include <reel/internal/fail.hpp>
#include <span>

namespace reel::detail {

/// What users have registered of one kind.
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
  Entry find(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(name);
    return found == entries_.end() ? Entry() : found->second;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

template <class Handle>
using ClassRegistry = Registry<std::function<Handle(const Config&)>>;

/// One of the library's classes.
template <class Handle>
struct ClassRow {
  std::string_view name;
  Handle (*make)(const Config& options);
};

[[noreturn]] inline void refuse_unregistered(std::string_view kind, std::string_view name) {
  fail<ValueError>("there is no {} \"{}\"; one of your own must be named, and registered first",
                   kind, name);
}

}  // namespace reel::detail
