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
  /// How many taps, from this one on, form a run: each of the others gives a pixel what the tap
  /// before it gave the next pixel.
  int64_t run;
};

/// With a stride, runs are found only among taps that are listed out of order.
enum class TapOrder { rising, in_runs };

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
  /// Added to each tap's offset.
  int64_t source = 0;

  const Tap* begin() const { return taps; }
  const Tap* end() const { return taps + tap_count; }
};

/// A vector's worth of channels in each of a few neighbours of a stretch.
template <class T, int pixel_count, int longest_run>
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

  /// Reads what `tap` gives each pixel from an array laid out as the source.
  void gather(V (&values)[pixels], const T* source, const Tap& tap) const {
    const T* const first = source_place(source, tap);
    load_each<pixels>(values, first, stretch.source_step);
    if (tap.leads) prefetch(first + stretch.source_ahead, stretch.source_step);
  }

  /// Writes `value_of(pixel)` to those places.
  template <class ValueOf>
  void scatter(T* source, const Tap& tap, const ValueOf& value_of) const {
    T* const first = source_place(source, tap);
    for_each_address<pixels>(first, stretch.source_step,
                             [&](int p, T* at) { value_of(p).store(at, lanes); });
    prefetch(first + stretch.source_ahead, stretch.source_step);
  }

  /// Calls `body(tap, values)` with what each tap gives. A run's values are read only once.
  template <class Body>
  void for_each_tap(const T* source, const Body& body) const {
    for (const Tap* tap = stretch.begin(); tap != stretch.end();)
      tap += take_run<longest_run>(source, tap, body);
  }

  /// Reads and writes each pixel's own place in an array laid out as the target.
  void load(V (&values)[pixels], const T* array) const {
    load_each<pixels>(values, own_place(array), stretch.target_step);
  }
  void store(const V (&values)[pixels], T* array) const {
    for_each_address<pixels>(own_place(array), stretch.target_step,
                             [&](int p, T* at) { values[p].store(at, lanes); });
  }

 private:
  template <int count>
  void load_each(V* values, const T* first, int64_t step) const {
    for_each_address<count>(first, step,
                            [&](int p, const T* at) { values[p] = V::load(at, lanes); });
  }

  template <class Element>
  Element* source_place(Element* source, const Tap& tap) const {
    return source + stretch.source + first_pixel * stretch.source_step + channel + tap.offset;
  }

  /// Takes up to `length` taps of a run, and says how many.
  template <int length, class Body>
  int take_run(const T* source, const Tap* taps, const Body& body) const {
    if constexpr (length > 1) {
      if (taps->run < length || !may_slide) return take_run<length - 1>(source, taps, body);
    }
    V values[pixels + length - 1];
    load_each<pixels + length - 1>(values, source_place(source, taps[0]), stretch.source_step);
    if (taps[length - 1].leads)
      prefetch(source_place(source, taps[length - 1]) + stretch.source_ahead, stretch.source_step);
    REEL_UNROLL
    for (int i = 0; i < length; ++i) body(taps[i], values + i);
    return length;
  }

  template <class Element>
  Element* own_place(Element* array) const {
    Element* const first = array + stretch.target + first_pixel * stretch.target_step + channel;
    prefetch(first + stretch.target_ahead, stretch.target_step);
    return first;
  }
  // GCC drops a call that does nothing but prefetch, unless it is inlined early.
  [[gnu::always_inline]] static void prefetch(const T* first, int64_t step) {
    for_each_address<pixels>(first, step, [](int, const T* at) __attribute__((always_inline)) {
      __builtin_prefetch(at, 0, 2);
    });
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
  const auto take =
      [&]<int pixels>(std::integral_constant<int, pixels>) __attribute__((always_inline)) {
        for (; pixel + pixels <= stretch.pixels; pixel += pixels) {
          for_each_vector<T>(
              channels, [&](int64_t channel, int64_t lanes) __attribute__((always_inline)) {
                constexpr int longest_run = is_light && pixels > 2 ? 3 : 1;
                body(Bundle<T, pixels, longest_run>{stretch, pixel, channel, lanes, may_slide});
              });
        }
      };
  if constexpr (is_light && vector_registers == 32) take(std::integral_constant<int, 12>());
  // Pixels this far apart share two sets of the cache, and would lose each line half used.
  const bool is_crowded = target == Isa::avx2 && stretch.source_step * sizeof(T) % 2048 == 0;
  constexpr int most_in_registers = is_light || vector_registers == 32 ? 6 : 4;
  if (!is_crowded) take(std::integral_constant<int, most_in_registers>());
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

/// The same for a body that treats all channels alike. Many channels are taken in the order of
/// memory, as if each vector of one pixel's were a pixel.
template <class T, bool is_light = false, class Body>
void for_each_uniform_bundle(const Stretch& stretch, int64_t channels, const Body& body) {
  constexpr int64_t lanes = Vec<T>::lanes;
  if (channels * sizeof(T) < 1024 || channels % lanes != 0 || stretch.tap_count < 4)
    return for_each_bundle<T, is_light>(stretch, channels, body);
  Stretch within = stretch;
  within.pixels = channels / lanes;
  within.source_step = within.target_step = lanes;
  within.source_ahead = stretch.source_step;
  within.target_ahead = stretch.target_step;
  for (int64_t pixel = 0; pixel < stretch.pixels; ++pixel) {
    within.source = pixel * stretch.source_step;
    within.target = stretch.target + pixel * stretch.target_step;
    take_bundles<T, is_light>(within, 0, lanes, false, body);
  }
}

class StretchWalk {
 public:
  StretchWalk(const Windows& windows, Towards towards, int64_t channels,
              TapOrder order = TapOrder::in_runs);

  /// The walk is made of this many parts: lines of targets, pieces of long lines, or the same short
  /// line of several images.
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
  TapOrder order_;
  /// How many images one part has the same line of. If several, each stretch is one pixel of each.
  int64_t images_;
  int64_t lines_;
  int64_t cuts_;
};

}  // namespace reel::kernels::inline REEL_TARGET
