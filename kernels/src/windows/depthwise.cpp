#include "windows/methods.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels::inline REEL_TARGET {

template <class T>
void depthwise::convolve(const Convolve<T>& job) {
  using V = Vec<T>;
  const int64_t channels = job.channels;
  StretchWalk(job.windows, job.towards, channels).walk_all([&](const Stretch& stretch) {
    for_each_bundle<T>(
        stretch, channels,
        [stretch, channels, out = job.target, source = job.source, kernel = job.kernel,
         bias = job.bias]<class B>(const B& bundle) {
          const V start = bias != nullptr ? V::load(bias + bundle.channel, bundle.lanes) : V(0);
          V sums[B::pixels];
          bundle.for_each_pixel([&](int p) { sums[p] = start; });
          for (const Tap& tap : stretch) {
            const V weight = V::load(kernel + tap.number * channels + bundle.channel, bundle.lanes);
            bundle.for_each_pixel([&](int p) {
              sums[p] = fma(V::load(source + bundle.source(p, tap), bundle.lanes), weight, sums[p]);
            });
          }
          bundle.for_each_pixel(
              [&](int p) { sums[p].store(out + bundle.target(p), bundle.lanes); });
        });
    activate(job.activation, job.target + stretch.target, channels, stretch.pixels, channels);
  });
}

template <class T>
void depthwise::differentiate(const KernelGradient<T>& job) {
  using V = Vec<T>;
  constexpr int64_t most_pieces = 32;
  const int64_t channels = job.channels;
  const int64_t size = job.windows.taps() * channels;
  const StretchWalk walk(job.windows, Towards::windows, channels);
  const int64_t pieces = lesser(divide_up(walk.parts(), walk.grain()), most_pieces);

  sum_of_pieces(job, pieces, 1, pieces * task_products, [&](T* share, int64_t piece, int64_t) {
    __builtin_memset(share, 0, size * sizeof(T));
    const auto add = [&](const Stretch& stretch) {
      for_each_bundle<T>(
          stretch, channels,
          [stretch, channels, share, image = job.image,
           upstream = job.upstream]<class B>(const B& bundle) {
            V factors[B::pixels];
            bundle.for_each_pixel(
                [&](int p) { factors[p] = V::load(upstream + bundle.target(p), bundle.lanes); });
            for (const Tap& tap : stretch) {
              V sum = 0;
              bundle.for_each_pixel([&](int p) {
                sum = fma(V::load(image + bundle.source(p, tap), bundle.lanes), factors[p], sum);
              });
              T* const total = share + tap.number * channels + bundle.channel;
              (V::load(total, bundle.lanes) + sum).store(total, bundle.lanes);
            }
          });
    };
    walk.walk(walk.parts() * piece / pieces, walk.parts() * (piece + 1) / pieces, add);
  });
}

template void depthwise::convolve(const Convolve<float>&);
template void depthwise::convolve(const Convolve<double>&);
template void depthwise::differentiate(const KernelGradient<float>&);
template void depthwise::differentiate(const KernelGradient<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
