#pragma once

namespace reel::detail {

/// A T that the outermost of some nested calls owns, and that those within it find.
template <class T>
class Outermost {
 public:
  Outermost() { current = &value_; }
  ~Outermost() { current = nullptr; }
  Outermost(const Outermost&) = delete;
  Outermost& operator=(const Outermost&) = delete;

  /// Null unless one exists on this thread.
  static inline thread_local T* current = nullptr;

 private:
  T value_;
};

}  // namespace reel::detail
