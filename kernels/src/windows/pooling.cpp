#include "math.hpp"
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

/// Sends each window's gradient to its chosen pixel, or else to all its pixels, an element at a
/// time.
template <class T>
void scatter_from_windows(const SumWindows<T> job) {
  const int64_t channels = job.channels;
  const int64_t image_size = job.windows.pixels() / job.windows.batch * channels;
  const int64_t windows_size = job.windows.count() / job.windows.batch * channels;
  Windows one = job.windows;
  one.batch = 1;
  const StretchWalk walk(one, Towards::windows, channels);
  parallel_for(job.windows.batch, grain_for(image_size), [&](int64_t begin, int64_t end) {
    const Scratch<int64_t> offsets(one.taps());
    __builtin_memset(job.target + begin * image_size, 0, (end - begin) * image_size * sizeof(T));
    walk.walk(0, walk.parts(), [&](const Stretch& stretch) {
      for (const Tap& tap : stretch) offsets[tap.number] = tap.offset;
      for (int64_t image = begin; image < end; ++image) {
        for (int64_t pixel = 0; pixel < stretch.pixels; ++pixel) {
          const int64_t window = image * windows_size + stretch.target + pixel * channels;
          T* const first = job.target + image * image_size + pixel * stretch.source_step;
          for (int64_t c = 0; c < channels; ++c) {
            const T share = job.scale * job.source[window + c];
            if (job.chosen != nullptr) {
              first[offsets[static_cast<int64_t>(job.chosen[window + c])] + c] += share;
            } else {
              for (const Tap& tap : stretch) first[tap.offset + c] += share;
            }
          }
        }
      }
    });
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
  const int64_t elements = job.windows.count() * taps * job.channels;
  const WindowAxis& across = job.windows.axes[window_axes - 1];
  return elements < 32 * (job.windows.pixels() / across.image) * across.stride;
}

}  // namespace

template <class T>
template <Isa>
void SumWindows<T>::run() const {
  if (towards == Towards::image && is_best_scattered(*this)) return scatter_from_windows(*this);
  if (chosen == nullptr) return sum_windows<Taps::all>(*this);
  if (towards == Towards::windows) return sum_windows<Taps::chosen_by_target>(*this);
  sum_windows<Taps::chosen_by_source>(*this);
}

template <class T>
template <Isa>
void MaxOfWindows<T>::run() const {
  using V = Vec<T>;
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
    if (out_numbers != nullptr) bundle.store(numbers, out_numbers);
  };
  // Of equal elements the first is chosen.
  StretchWalk(windows, Towards::windows, channels, TapOrder::rising)
      .walk_all(
          [&](const Stretch& stretch) { for_each_uniform_bundle<T>(stretch, channels, choose); });
}

REEL_INSTANTIATE_FLOATS(SumWindows)
REEL_INSTANTIATE_FLOATS(MaxOfWindows)

}  // namespace reel::kernels
