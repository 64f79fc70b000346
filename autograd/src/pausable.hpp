#pragma once

#include <reel/internal/recording.hpp>

namespace reel::detail {

/// A recorder that can be paused, and that a NoRecording which hid it still hides afterwards.
class Pausable : public Recorder {
 public:
  void pause() {
    // One that is hidden stays in place: starting it again would bring it inside that scope.
    if (pauses_++ == 0 && is_heard()) stop();
  }
  void resume() {
    if (--pauses_ == 0 && !started_) start();
  }
  bool is_paused() const { return pauses_ > 0; }

  /// Whether ops reach it now.
  bool is_heard() const {
    for (const Recorder* other = hooks.recorders; other != nullptr; other = other->next()) {
      if (other == this) return true;
    }
    return false;
  }

 protected:
  ~Pausable() = default;

  void start() {
    started_ = true;
    pauses_ = 0;
    start_listening();
  }
  void stop() {
    started_ = false;
    stop_listening();
  }

 private:
  int pauses_ = 0;
  bool started_ = false;
};

}  // namespace reel::detail
