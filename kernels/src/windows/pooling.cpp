#include "math.hpp"
#include "strips.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels {

namespace {

enum class Taps { all, chosen_by_source, chosen_by_target };

template <Taps taps, class T>
void sum_windows(const SumWindows<T>& job) {
  using V = Vec<T>;
  const auto sum = [out = job.target, source = job.source, chosen = job.chosen,
                    scale = job.scale]<class B>(const B& bundle) {
    V sums[B::pixels];
    V numbers[B::pixels];
    bundle.for_each_pixel([&](int p) { sums[p] = 0; });
    if (taps == Taps::chosen_by_target) bundle.load(numbers, chosen);
    bundle.for_each_tap(source, [&](const Tap& tap, const V* terms) {
      if (taps == Taps::chosen_by_source) bundle.gather(numbers, chosen, tap);
      bundle.for_each_pixel([&](int p) {
        sums[p] += taps == Taps::all ? terms[p] : where(numbers[p] == tap.number, terms[p], V(0));
      });
    });
    bundle.for_each_pixel([&](int p) { sums[p] *= scale; });
    bundle.store(sums, out);
  };
  StretchWalk(job.windows, job.towards, job.channels).walk_all([&](const Stretch& stretch) {
    for_each_uniform_bundle<T, taps == Taps::all>(stretch, job.channels, sum);
  });
}

/// Whether each pixel lies in just one window.
bool is_tiled(const Windows& windows) {
  for (const WindowAxis& axis : windows.axes) {
    if (axis.stride != axis.taps || axis.windows * axis.taps < axis.before + axis.image)
      return false;
  }
  return true;
}

/// Has each window fill its own pixels, which reads it only once.
template <class T>
void fill_tiles(const SumWindows<T>& job) {
  using V = Vec<T>;
  const auto fill = [image = job.target, source = job.source, chosen = job.chosen,
                     scale = job.scale]<class B>(const B& bundle) {
    V shares[B::pixels];
    V numbers[B::pixels];
    bundle.load(shares, source);
    bundle.load(numbers, chosen);
    bundle.for_each_pixel([&](int p) { shares[p] *= scale; });
    for (const Tap& tap : bundle.stretch) {
      bundle.scatter(image, tap, [&, number = V(tap.number)](int p) {
        return where(numbers[p] == number, shares[p], V(0));
      });
    }
  };
  StretchWalk(job.windows, Towards::windows, job.channels).walk_all([&](const Stretch& stretch) {
    for_each_uniform_bundle<T>(stretch, job.channels, fill);
  });
}

/// Adding to a vector in memory that overlaps the one before takes as long as to this many
/// elements.
constexpr int64_t vector_cost = 4;

/// Sends the gradient of one window, at `window` in the source, to its chosen pixel or else to all
/// its pixels, for `count` channels. `offsets` has each tap's offset by its number.
template <class T>
[[gnu::always_inline]] inline void scatter_window(const SumWindows<T>& job, T* first,
                                                  int64_t window, int64_t count,
                                                  const Stretch& stretch, const int64_t* offsets) {
  using V = Vec<T>;
  const T* const gradient = job.source + window;
  if (job.chosen != nullptr) {
    for (int64_t c = 0; c < count; ++c)
      first[offsets[static_cast<int64_t>(job.chosen[window + c])] + c] += job.scale * gradient[c];
  } else if (job.channels < vector_cost) {
    for (int64_t c = 0; c < count; ++c) {
      const T share = job.scale * gradient[c];
      for (const Tap& tap : stretch) first[tap.offset + c] += share;
    }
  } else {
    for_each_vector<T>(count, [&](int64_t c, int64_t n) {
      const V share = V::load(gradient + c, n) * job.scale;
      for (const Tap& tap : stretch)
        (V::load(first + tap.offset + c, n) + share).store(first + tap.offset + c, n);
    });
  }
}

/// Has each window send its gradient to its pixels.
template <class T>
void scatter_from_windows(const SumWindows<T> job) {
  const int64_t channels = job.channels;
  const int64_t image_size = job.windows.pixels() / job.windows.batch * channels;
  const int64_t windows_size = job.windows.count() / job.windows.batch * channels;
  Windows one = job.windows;
  one.batch = 1;
  const StretchWalk walk(one, Towards::windows, channels);
  const auto scatter = [&](int64_t begin, int64_t end, int64_t channel, int64_t count) {
    const Scratch<int64_t> offsets(one.taps());
    walk.walk(0, walk.parts(), [&](const Stretch& stretch) {
      for (const Tap& tap : stretch) offsets[tap.number] = tap.offset;
      for (int64_t image = begin; image < end; ++image) {
        for (int64_t pixel = 0; pixel < stretch.pixels; ++pixel) {
          scatter_window(job,
                         job.target + image * image_size + pixel * stretch.source_step + channel,
                         image * windows_size + stretch.target + pixel * channels + channel, count,
                         stretch, offsets.data());
        }
      }
    });
  };
  // Overlapping windows meet in a pixel, so a few large images are shared out by their channels.
  const int64_t cuts = lesser(num_threads() / job.windows.batch, channels / 64);
  if (cuts < 2 || image_size < 4 * task_elements) {
    return parallel_for(job.windows.batch, grain_for(image_size), [&](int64_t begin, int64_t end) {
      __builtin_memset(job.target + begin * image_size, 0, (end - begin) * image_size * sizeof(T));
      scatter(begin, end, 0, channels);
    });
  }
  parallel_for(job.windows.batch * image_size, 4 * task_elements, [&](int64_t begin, int64_t end) {
    __builtin_memset(job.target + begin, 0, (end - begin) * sizeof(T));
  });
  const int64_t width = round_up(divide_up(channels, cuts), 16);
  for_each_rows(job.windows.batch, divide_up(channels, width), task_elements,
                [&](int64_t image, int64_t first, int64_t last) {
                  scatter(image, image + 1, first * width,
                          lesser(last * width, channels) - first * width);
                });
}

/// Whether that is quicker than having each pixel look at all its windows, a vector at a time.
template <class T>
bool is_best_scattered(const SumWindows<T>& job) {
  const int64_t taps = job.windows.taps();
  if (job.chosen != nullptr)
    return taps > 9 ? taps * divide_up(job.channels, Vec<T>::lanes) > 2 * job.channels
                    : job.channels <= 4;
  // Each line of the image is a stretch for each place in a stride, and these may be short.
  const int64_t steps = job.windows.count() * taps *
                        lesser(job.channels, vector_cost * divide_up(job.channels, Vec<T>::lanes));
  const WindowAxis& across = job.windows.axes[window_axes - 1];
  return steps < 32 * (job.windows.pixels() / across.image) * across.stride;
}

/// The maxima alone take half the work of noting where they were.
template <class T>
void take_largest(const MaxOfWindows<T>& job) {
  using V = Vec<T>;
  const auto take = [out = job.largest, source = job.image]<class B>(const B& bundle) {
    V best[B::pixels];
    bundle.for_each_pixel([&](int p) { best[p] = -infinity<T>; });
    bundle.for_each_tap(source, [&](const Tap&, const V* values) {
      bundle.for_each_pixel([&](int p) { best[p] = maximum(values[p], best[p]); });
    });
    bundle.store(best, out);
  };
  StretchWalk(job.windows, Towards::windows, job.channels, TapOrder::rising)
      .walk_all([&](const Stretch& stretch) {
        for_each_uniform_bundle<T, true>(stretch, job.channels, take);
      });
}

}  // namespace

template <class T>
template <Isa>
void SumWindows<T>::run() const {
  if (towards == Towards::image && is_best_scattered(*this)) return scatter_from_windows(*this);
  if (chosen == nullptr) return sum_windows<Taps::all>(*this);
  if (towards == Towards::image && is_tiled(windows)) return fill_tiles(*this);
  if (towards == Towards::windows) return sum_windows<Taps::chosen_by_target>(*this);
  sum_windows<Taps::chosen_by_source>(*this);
}

template <class T>
template <Isa>
void MaxOfWindows<T>::run() const {
  using V = Vec<T>;
  if (chosen == nullptr) return take_largest(*this);
  const auto choose = [out = largest, out_numbers = chosen,
                       source = image]<class B>(const B& bundle) {
    V best[B::pixels];
    V numbers[B::pixels];

    bundle.for_each_pixel([&](int p) {
      best[p] = -infinity<T>;
      numbers[p] = bundle.stretch.taps[0].number;
    });
    bundle.for_each_tap(source, [&](const Tap& tap, const V* values) {
      bundle.for_each_pixel([&](int p) {
        const auto stays = (values[p] <= best[p]) | isnan(best[p]);
        best[p] = where(stays, best[p], values[p]);
        numbers[p] = where(stays, numbers[p], V(tap.number));
      });
    });
    bundle.store(best, out);
    bundle.store(numbers, out_numbers);
  };
  // Of equal elements the first is chosen.
  StretchWalk(windows, Towards::windows, channels, TapOrder::rising)
      .walk_all(
          [&](const Stretch& stretch) { for_each_uniform_bundle<T>(stretch, channels, choose); });
}

REEL_INSTANTIATE_FLOATS(SumWindows)
REEL_INSTANTIATE_FLOATS(MaxOfWindows)

}  // namespace reel::kernels
