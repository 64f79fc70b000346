#pragma once

#include <cstdint>
#include <reel/io/source.hpp>
#include <string>
#include <vector>

namespace reel::summary {

struct ScalarEvent {
  int64_t step = 0;
  double value = 0;
  /// Seconds since 1970.
  double wall_time = 0;
};

struct Scalars {
  /// In the order in which they were written.
  std::vector<ScalarEvent> events;
  /// Empty, or a line for each file that is cut off or corrupt, saying where. `events` has all the
  /// whole records before that place.
  std::string damage;
};

/// The scalars logged under `tag`, by reel, TensorFlow or TensorBoard, in an event file or in all
/// those of one folder. Throws FileError if there is no such file.
Scalars read_scalars(const io::Source& source, std::string_view tag);

}  // namespace reel::summary
