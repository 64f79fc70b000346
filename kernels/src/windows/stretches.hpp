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
  /// Whether it is among those that meet a source before any other tap does.
  bool leads;
  /// Whether it gives each pixel what the tap before gave the next pixel.
  bool slides;
};

/// Evenly spaced target pixels. Offsets and steps count elements.
struct Stretch {
  int64_t pixels;
  int64_t target;
  int64_t target_step;
  int64_t source_step;
  const Tap* taps;
  int64_t tap_count;
  /// From an element to one that is soon needed in its place. The walk reads several lines at once
  /// and skips along them, which the processor does not foresee.
  int64_t source_ahead;
  int64_t target_ahead;

  const Tap* begin() const { return taps; }
  const Tap* end() const { return taps + tap_count; }
};

/// A vector's worth of channels in each of a few neighbours of a stretch.
template <class T, int pixel_count>
struct Bundle {
  using V = Vec<T>;
  static constexpr int pixels = pixel_count;
  const Stretch& stretch;
  int64_t first_pixel;
  int64_t channel;
  int64_t lanes;
  bool may_slide;

  template <class Body>
  void for_each_pixel(const Body& body) const {
    REEL_UNROLL
    for (int pixel = 0; pixel < pixels; ++pixel) body(pixel);
  }

  /// Reads what `tap` gives each pixel from an array laid out as the source. `values` must still
  /// hold what the tap before gave.
  void gather(V (&values)[pixels], const T* source, const Tap& tap) const {
    const T* const first = source + first_pixel * stretch.source_step + channel + tap.offset;
    if (pixels > 1 && tap.slides && may_slide) {
      for_each_pixel([&](int p) {
        values[p] =
            p + 1 < pixels ? values[p + 1] : V::load(first + p * stretch.source_step, lanes);
      });
    } else {
      for_each_pixel([&](int p) { values[p] = V::load(first + p * stretch.source_step, lanes); });
    }
    if (tap.leads) prefetch(first + stretch.source_ahead, stretch.source_step);
  }
  /// Reads and writes each pixel's own place in an array laid out as the target.
  void load(V (&values)[pixels], const T* array) const {
    const T* const first = own_place(array);
    for_each_pixel([&](int p) { values[p] = V::load(first + p * stretch.target_step, lanes); });
  }
  void store(const V (&values)[pixels], T* array) const {
    T* const first = own_place(array);
    for_each_pixel([&](int p) { values[p].store(first + p * stretch.target_step, lanes); });
  }

 private:
  template <class Element>
  Element* own_place(Element* array) const {
    Element* const first = array + stretch.target + first_pixel * stretch.target_step + channel;
    prefetch(first + stretch.target_ahead, stretch.target_step);
    return first;
  }
  // GCC drops a call that does nothing but prefetch, unless it is inlined early.
  [[gnu::always_inline]] static void prefetch(const T* first, int64_t step) {
    REEL_UNROLL
    for (int p = 0; p < pixels; ++p) __builtin_prefetch(first + p * step, 0, 2);
  }
};

/// How many pixels of a few channels may share a vector. `channel` and `lanes` in a bundle then run
/// over all their channels, one pixel after another.
template <class T>
int64_t pixels_per_vector(int64_t channels) {
  return 2 * channels <= Vec<T>::lanes ? Vec<T>::lanes / channels : 1;
}

/// The stretch and the body come as copies, which no store can change, so they stay in registers.
template <class T, bool is_light, class Body>
[[gnu::noinline, gnu::flatten]] void take_bundles(const Stretch stretch, int64_t pixel,
                                                  int64_t channels, bool may_slide,
                                                  const Body body) {
  const auto take = [&]<int pixels>(std::integral_constant<int, pixels>)
      __attribute__((always_inline)) {
    for (; pixel + pixels <= stretch.pixels; pixel += pixels) {
      for_each_vector<T>(
          channels, [&](int64_t channel, int64_t lanes) __attribute__((always_inline)) {
            body(Bundle<T, pixels>{stretch, pixel, channel, lanes, may_slide});
          });
    }
  };
  if constexpr (is_light && vector_registers == 32) take(std::integral_constant<int, 12>());
  take(std::integral_constant<int, 6>());
  take(std::integral_constant<int, 2>());
  take(std::integral_constant<int, 1>());
}

/// Calls `body(bundle)` for bundles that cover the stretch. A body `is_light` if it holds only two
/// vectors for each pixel.
template <class T, bool is_light = false, class Body>
void for_each_bundle(const Stretch& stretch, int64_t channels, const Body& body) {
  const bool is_dense = stretch.source_step == channels && stretch.target_step == channels;
  const int64_t together = is_dense && stretch.pixels > 1 ? pixels_per_vector<T>(channels) : 1;
  int64_t done = 0;
  if (together > 1) {
    Stretch wide = stretch;
    wide.pixels /= together;
    wide.source_step = wide.target_step = together * channels;
    take_bundles<T, is_light>(wide, 0, together * channels, false, body);
    done = wide.pixels * together;
  }
  if (done < stretch.pixels) take_bundles<T, is_light>(stretch, done, channels, true, body);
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
