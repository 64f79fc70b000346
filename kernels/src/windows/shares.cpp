// One product gives what each source pixel sends through every tap, and each target then adds up
// its shares. All taps' channels fill the vectors together, and no padding is multiplied.
#include <reel/kernels/map.hpp>

#include "windows/methods.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

int64_t source_pixels(const Windows& windows, Towards towards) {
  return towards == Towards::image ? windows.count() : windows.pixels();
}

/// The vector multiply-adds that this way takes, or their equal in time.
template <class T>
double cost_of(const Sides<T>& sides) {
  constexpr int64_t lanes = Vec<T>::lanes;
  constexpr int64_t share_cost = 4;
  const Convolve<T>& job = sides.job;
  const int64_t taps = job.windows.taps();
  // What one image sends is stored, and must not dwarf the image itself.
  if (job.groups > 1 || taps * sides.columns > 16 * sides.depth) return __builtin_inf();
  const int64_t products = sides.depth * divide_up(taps * sides.columns, lanes);
  const int64_t shares = job.windows.count() * taps * divide_up(sides.columns, lanes);
  return static_cast<double>(source_pixels(job.windows, job.towards) * products +
                             shares * share_cost);
}

template <class T>
[[gnu::noinline]] void add_shares(const Stretch stretch, const Convolve<T>& job, const T* sent,
                                  T* out, int64_t columns) {
  using V = Vec<T>;
  const int64_t taps = job.windows.taps();
  for_each_vector<T>(columns, [&](int64_t i, int64_t n) {
    const V start = job.bias != nullptr ? V::load(job.bias + i, n) : V(0);
    for (int64_t pixel = 0; pixel < stretch.pixels; ++pixel) {
      const T* const first = sent + pixel * stretch.source_step * taps + i;
      V sum = start;
      for (const Tap& tap : stretch)
        sum += V::load(first + tap.offset * taps + tap.number * columns, n);
      sum.store(out + stretch.target + pixel * stretch.target_step + i, n);
    }
  });
}

}  // namespace

template <class T>
bool shares::fill_vectors(const Convolve<T>& job) {
  const Sides<T> sides(job);
  return 2 * sides.columns <= Vec<T>::lanes &&
         cost_of(sides) <
             static_cast<double>(job.windows.count() * job.windows.taps() * sides.depth);
}

template <class T>
bool shares::spare_padding(const Convolve<T>& job) {
  if (job.towards != Towards::image) return false;
  const Sides<T> sides(job);
  auto direct = static_cast<double>(job.windows.pixels() * job.windows.taps() * sides.depth *
                                    divide_up(sides.columns, Vec<T>::lanes));
  for (const WindowAxis& axis : job.windows.axes) direct /= static_cast<double>(axis.stride);
  return 1.2 * cost_of(sides) < direct;
}

template <class T>
void shares::convolve(const Convolve<T>& job) {
  const Sides<T> sides(job);
  const int64_t columns = sides.columns;
  const int64_t width = job.windows.taps() * columns;
  const Scratch<T> weights(sides.depth * width);
  parallel_for(job.windows.taps(), grain_for(sides.depth * columns), [&](int64_t tap, int64_t end) {
    for (; tap < end; ++tap) {
      const Matrix<T> own = sides.weights(tap);
      CopyMatrix{&weights[tap * columns], width,       1,       own.data,   own.row_stride,
                 own.column_stride,       sides.depth, columns, dtype_of<T>}
          .template run<target>();
    }
  });

  const int64_t batch = job.windows.batch;
  const int64_t sources = source_pixels(job.windows, job.towards) / batch;
  const int64_t targets =
      (sides.is_transposed ? job.windows.pixels() : job.windows.count()) / batch;
  // Small images go together, so that each pass over the weights serves many rows.
  const int64_t together =
      greater_of(divide_up(4 * row_multiple, sources), grain_for(sources * width));
  parallel_for(batch, together, [&](int64_t begin, int64_t end) {
    Windows some = job.windows;
    some.batch = end - begin;
    const Scratch<T> sent(some.batch * sources * width);
    T* const out = job.target + begin * targets * columns;
    Gemm<T>{sent.data(),
            width,
            {job.source + begin * sources * sides.depth, sides.depth, 1},
            {weights.data(), width, 1},
            some.batch * sources,
            width,
            sides.depth}
        .template run<target>();
    StretchWalk(some, job.towards, columns).walk_all([&](const Stretch& stretch) {
      add_shares(stretch, job, sent.data(), out, columns);
    });
    activate(job.activation, out, columns, some.batch * targets, columns);
  });
}

template bool shares::fill_vectors(const Convolve<float>&);
template bool shares::fill_vectors(const Convolve<double>&);
template bool shares::spare_padding(const Convolve<float>&);
template bool shares::spare_padding(const Convolve<double>&);
template void shares::convolve(const Convolve<float>&);
template void shares::convolve(const Convolve<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
