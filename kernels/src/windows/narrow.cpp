// With too few target channels to fill a vector, all taps' channels fill it together: one product
// gives what each source pixel sends through every tap, and each target then adds up its share.
#include "windows/methods.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

int64_t source_pixels(const Windows& windows, Towards towards) {
  return towards == Towards::image ? windows.count() : windows.pixels();
}

template <class T>
[[gnu::noinline]] void add_shares(const Stretch stretch, const Convolve<T>& job, const T* sent,
                                  T* out, int64_t columns) {
  using V = Vec<T>;
  const int64_t taps = job.windows.taps();
  const V start = job.bias != nullptr ? V::load(job.bias, columns) : V(0);
  for (int64_t pixel = 0; pixel < stretch.pixels; ++pixel) {
    const T* const first = sent + pixel * stretch.source_step * taps;
    V sum = start;
    for (const Tap& tap : stretch) {
      sum += V::load(first + tap.offset * taps + tap.number * columns, columns);
    }
    sum.store(out + stretch.target + pixel * stretch.target_step, columns);
  }
}

}  // namespace

template <class T>
bool narrow::suits(const Convolve<T>& job) {
  constexpr int64_t lanes = Vec<T>::lanes;
  constexpr int64_t share_cost = 4;  // in vector multiply-adds
  const Sides<T> sides(job);
  const int64_t taps = job.windows.taps();
  // What one image sends is stored, and must not dwarf the image itself.
  if (job.groups > 1 || 2 * sides.columns > lanes || taps * sides.columns > 16 * sides.depth)
    return false;
  const int64_t products = sides.depth * divide_up(taps * sides.columns, lanes);
  return source_pixels(job.windows, job.towards) * products <
         job.windows.count() * taps * (sides.depth - share_cost);
}

template <class T>
void narrow::convolve(const Convolve<T>& job) {
  const Sides<T> sides(job);
  const int64_t columns = sides.columns;
  const int64_t width = job.windows.taps() * columns;
  const Scratch<T> weights(sides.depth * width);
  for (int64_t i = 0; i < width; ++i) {
    const Matrix<T> column = sides.weights(i / columns).from(0, i % columns);
    for (int64_t k = 0; k < sides.depth; ++k) weights[k * width + i] = *column.from(k, 0).data;
  }

  Windows one = job.windows;
  one.batch = 1;
  const StretchWalk walk(one, job.towards, columns);
  const int64_t sources = source_pixels(one, job.towards);
  const int64_t targets = sides.is_transposed ? one.pixels() : one.count();
  parallel_for(job.windows.batch, grain_for(sources * width), [&](int64_t begin, int64_t end) {
    const Scratch<T> sent(sources * width);
    for (int64_t image = begin; image < end; ++image) {
      T* const out = job.target + image * targets * columns;
      Gemm<T>{sent.data(),
              width,
              {job.source + image * sources * sides.depth, sides.depth, 1},
              {weights.data(), width, 1},
              sources,
              width,
              sides.depth}
          .template run<target>();
      walk.walk_all(
          [&](const Stretch& stretch) { add_shares(stretch, job, sent.data(), out, columns); });
      activate(job.activation, out, columns, targets, columns);
    }
  });
}

template bool narrow::suits(const Convolve<float>&);
template bool narrow::suits(const Convolve<double>&);
template void narrow::convolve(const Convolve<float>&);
template void narrow::convolve(const Convolve<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
