#pragma once

namespace reel {

/// While one exists, the tapes that were already on this thread record nothing.
class NoRecording {
 public:
  NoRecording();
  ~NoRecording();
  NoRecording(const NoRecording&) = delete;
  NoRecording& operator=(const NoRecording&) = delete;
};

}  // namespace reel
