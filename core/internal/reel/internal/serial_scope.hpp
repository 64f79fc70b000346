#pragma once

namespace reel {

/// While an active one exists, this thread's ops run on it alone, and `num_threads` is 1 here.
class SerialScope {
 public:
  explicit SerialScope(bool active);
  ~SerialScope();
  SerialScope(const SerialScope&) = delete;
  SerialScope& operator=(const SerialScope&) = delete;

 private:
  bool was_serial_;
};

}  // namespace reel
