// The walk shared by the kernels that treat each channel alone: pooling and depthwise convolution.
// It cuts the targets into stretches whose pixels have the same taps inside the source, so the
// inner loops test no bounds and padding is never stored.
#pragma once

#include "vec.hpp"
#include "windows/phases.hpp"

namespace reel::kernels::inline REEL_TARGET {

struct Tap {
  /// Of the source that it gives the stretch's first pixel.
  int64_t offset;
  int64_t number;
};

/// Evenly spaced target pixels. Offsets and steps count elements.
struct Stretch {
  int64_t pixels;
  int64_t target;
  int64_t target_step;
  int64_t source_step;
  const Tap* taps;
  int64_t tap_count;

  const Tap* begin() const { return taps; }
  const Tap* end() const { return taps + tap_count; }
};

/// A vector's worth of channels in each of a few neighbours of a stretch.
template <int pixel_count>
struct Bundle {
  static constexpr int pixels = pixel_count;
  int64_t channel;
  int64_t lanes;
  int64_t first_target;
  int64_t target_step;
  int64_t first_source;
  int64_t source_step;

  int64_t target(int pixel) const { return first_target + pixel * target_step; }
  int64_t source(int pixel, const Tap& tap) const {
    return first_source + tap.offset + pixel * source_step;
  }
  template <class Body>
  void for_each_pixel(const Body& body) const {
    REEL_UNROLL
    for (int pixel = 0; pixel < pixels; ++pixel) body(pixel);
  }
};

/// Calls `body(bundle)` for bundles that cover the stretch.
template <class T, int pixels = 4, class Body>
[[gnu::flatten]] void for_each_bundle(const Stretch stretch, int64_t channels, const Body body,
                                      int64_t pixel = 0) {
  for (; pixel + pixels <= stretch.pixels; pixel += pixels) {
    for_each_vector<T>(channels, [&](int64_t channel, int64_t lanes) {
      body(Bundle<pixels>{channel, lanes, stretch.target + pixel * stretch.target_step + channel,
                          stretch.target_step, pixel * stretch.source_step + channel,
                          stretch.source_step});
    });
  }
  if constexpr (pixels > 1) for_each_bundle<T, 1>(stretch, channels, body, pixel);
}

class StretchWalk {
 public:
  StretchWalk(const Windows& windows, Towards towards, int64_t channels);

  /// The walk is made of this many parts: lines of targets, or pieces of long lines.
  int64_t parts() const { return lines_ * cuts_; }
  /// How many parts are worth a task.
  int64_t grain() const;

  /// Calls `visit(stretch)` for each stretch of the parts in [begin, end), in order.
  template <class Visit>
  void walk(int64_t begin, int64_t end, const Visit& visit) const {
    walk(begin, end, &visit, [](const void* context, const Stretch& stretch) {
      (*static_cast<const Visit*>(context))(stretch);
    });
  }
  /// The same for all parts, on all threads.
  template <class Visit>
  void walk_all(const Visit& visit) const {
    parallel_for(parts(), grain(), [&](int64_t begin, int64_t end) { walk(begin, end, visit); });
  }

 private:
  void walk(int64_t begin, int64_t end, const void* context,
            void (*visit)(const void*, const Stretch&)) const;

  Gathering gathering_;
  int64_t channels_;
  int64_t lines_;
  int64_t cuts_;
};

}  // namespace reel::kernels::inline REEL_TARGET
