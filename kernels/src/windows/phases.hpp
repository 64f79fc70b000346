// Both directions of a window kernel as one problem: each target gathers evenly spaced sources.
//
// Towards the windows that is plain. Towards the image, the pixels at each offset within the stride
// are reached by their own subset of the taps, so each such phase is a small correlation of its
// own. Nothing is scattered, so no two threads write one pixel, and no zero is multiplied.
#pragma once

#include <reel/kernels/windows.hpp>

#include "target.hpp"

namespace reel::kernels::inline REEL_TARGET {

/// Along one axis: for j below `count`, the target `first + j * target_step` gathers, for t below
/// `taps`, the source `origin + j * step + t * spacing` through tap `first_tap + t * tap_step`.
struct Phase {
  int64_t count;
  int64_t first;
  int64_t target_step;
  int64_t origin;
  int64_t step;
  int64_t taps;
  int64_t spacing;
  int64_t first_tap;
  int64_t tap_step;

  /// The distance from a target's first source to its last.
  int64_t extent() const { return (taps - 1) * spacing; }
};

/// The phases of one axis. Phase p begins at target p.
class Phases {
 public:
  Phases(const WindowAxis& axis, Towards towards)
      : sources(towards == Towards::image ? axis.windows : axis.image),
        targets(towards == Towards::image ? axis.image : axis.windows),
        count(towards == Towards::image ? lesser(axis.stride, axis.image) : 1),
        phases_(count) {
    phases_[0] = {targets, 0, 1, -axis.before, axis.stride, axis.taps, axis.dilation, 0, 1};
    if (towards == Towards::windows) return;
    int64_t period = 1;
    while (period < axis.taps && period * axis.dilation % axis.stride != 0) ++period;
    for (int64_t first = 0; first < count; ++first) {
      const auto distance = [&](int64_t tap) { return first + axis.before - tap * axis.dilation; };
      int64_t last_tap = axis.taps - 1;
      while (last_tap >= 0 && distance(last_tap) % axis.stride != 0) --last_tap;
      phases_[first] = {.count = divide_up(targets - first, axis.stride),
                        .first = first,
                        .target_step = axis.stride,
                        .origin = last_tap < 0 ? 0 : distance(last_tap) / axis.stride,
                        .step = last_tap < 0 ? 0 : 1,
                        .taps = last_tap < 0 ? 0 : last_tap / period + 1,
                        .spacing = greater_of(period * axis.dilation / axis.stride, 1),
                        .first_tap = last_tap,
                        .tap_step = -period};
    }
  }

  const Phase& operator[](int64_t index) const { return phases_[index]; }

  const int64_t sources;
  const int64_t targets;
  const int64_t count;

 private:
  Scratch<Phase> phases_;
};

/// The phases of all three axes.
struct Gathering {
  Gathering(const Windows& all, Towards towards)
      : windows(all),
        axes{{all.axes[0], towards}, {all.axes[1], towards}, {all.axes[2], towards}} {}

  /// The number, in the whole window, of the tap with these numbers along each axis.
  int64_t tap_number(int64_t z, int64_t y, int64_t x) const {
    return (z * windows.axes[1].taps + y) * windows.axes[2].taps + x;
  }

  const Windows& windows;
  const Phases axes[window_axes];
};

}  // namespace reel::kernels::inline REEL_TARGET
