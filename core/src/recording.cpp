#include <reel/internal/recording.hpp>

namespace reel {

constinit thread_local detail::ThreadHooks detail::hooks;

namespace {

constinit thread_local Recorder* started = nullptr;
constinit thread_local int no_recording_depth = 0;

}  // namespace

void Recorder::relink() {
  Recorder** link = &detail::hooks.recorders;
  for (Recorder* recorder = started; recorder != nullptr; recorder = recorder->next_started_) {
    if (recorder->depth_at_start_ < no_recording_depth) continue;
    *link = recorder;
    link = &recorder->next_;
  }
  *link = nullptr;
}

void Recorder::start_listening() {
  stop_listening();
  depth_at_start_ = no_recording_depth;
  next_started_ = std::exchange(started, this);
  relink();
}

void Recorder::stop_listening() {
  for (Recorder** link = &started; *link != nullptr; link = &(*link)->next_started_) {
    if (*link != this) continue;
    *link = next_started_;
    return relink();
  }
}

NoRecording::NoRecording() {
  ++no_recording_depth;
  Recorder::relink();
}

NoRecording::~NoRecording() {
  --no_recording_depth;
  Recorder::relink();
}

bool is_tracked(const Tensor& tensor) {
  for (const Recorder* tape = detail::hooks.recorders; tape != nullptr; tape = tape->next()) {
    if (tape->tracks(tensor)) return true;
  }
  return false;
}

}  // namespace reel
