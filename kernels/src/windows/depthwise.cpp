// Convolution with a channel in each lane. A group of several channels fills neighbouring lanes,
// and takes one step for each member, which is first copied to all of them.
#include "windows/methods.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels::inline REEL_TARGET {

namespace {

template <class T>
constexpr int widest_group = std::is_same_v<T, float> ? lesser(Vec<T>::lanes, 8) : 1;

/// Calls `body` with the size of the groups as a std::integral_constant.
template <class T, int group = widest_group<T>, class Body>
void with_group_size(const Convolution& job, const Body& body) {
  if constexpr (group > 1) {
    if (job.channels < group * job.groups) return with_group_size<T, group / 2>(job, body);
  }
  body(std::integral_constant<int, group>());
}

template <int group, int member, class T, int... lane>
Vec<T> copy_member(Vec<T> x, std::integer_sequence<int, lane...>) {
  return Vec<T>::from(
      __builtin_shufflevector(x.native(), x.native(), (lane / group * group + member)...));
}

/// Calls `body(member, copies)`, where `copies` has that member of each group of `values` in all
/// the group's lanes.
template <int group, int member = 0, class T, int pixels, class Body>
void for_each_member(const Vec<T> (&values)[pixels], const Body& body) {
  Vec<T> copies[pixels];
  REEL_UNROLL
  for (int p = 0; p < pixels; ++p) {
    copies[p] =
        copy_member<group, member>(values[p], std::make_integer_sequence<int, Vec<T>::lanes>());
  }
  body(member, copies);
  if constexpr (member + 1 < group) for_each_member<group, member + 1>(values, body);
}

template <int group, class T>
void convolve_groups(const Convolve<T>& job, const T* kernel) {
  using V = Vec<T>;
  const int64_t channels = job.channels;
  const auto sum = [channels, kernel, out = job.target, source = job.source,
                    bias = job.bias]<class B>(const B& bundle) {
    const V start = bias != nullptr ? V::load(bias + bundle.channel, bundle.lanes) : V(0);
    V sums[B::pixels];
    V values[B::pixels];
    bundle.for_each_pixel([&](int p) { sums[p] = start; });
    for (const Tap& tap : bundle.stretch) {
      const T* const weights = kernel + tap.number * group * channels + bundle.channel;
      bundle.gather(values, source, tap);
      for_each_member<group>(values, [&](int member, const V* copies) {
        const V weight = V::load(weights + member * channels, bundle.lanes);
        bundle.for_each_pixel([&](int p) { sums[p] = fma(copies[p], weight, sums[p]); });
      });
    }
    bundle.store(sums, out);
  };
  StretchWalk(job.windows, job.towards, channels).walk_all([&](const Stretch& stretch) {
    for_each_bundle<T>(stretch, channels, sum);
    if (job.activation == Activation::linear) return;
    activate(job.activation, job.target + stretch.target, channels, stretch.pixels, channels);
  });
}

template <int group, class T>
void differentiate_groups(const KernelGradient<T>& job) {
  using V = Vec<T>;
  constexpr int64_t most_pieces = 32;
  const int64_t channels = job.channels;
  const StretchWalk walk(job.windows, Towards::windows, channels);
  const int64_t pieces = lesser(divide_up(walk.parts(), walk.grain()), most_pieces);

  sum_of_pieces(job, pieces, 1, pieces * task_products, [&](T* share, int64_t piece, int64_t) {
    const auto add = [channels, share, image = job.image,
                      upstream = job.upstream]<class B>(const B& bundle) {
      V factors[B::pixels];
      V values[B::pixels];
      bundle.load(factors, upstream);
      for (const Tap& tap : bundle.stretch) {
        T* const totals = share + tap.number * group * channels + bundle.channel;
        bundle.gather(values, image, tap);
        for_each_member<group>(values, [&](int member, const V* copies) {
          V sum = copies[0] * factors[0];
          bundle.for_each_pixel(
              [&](int p) { sum = p > 0 ? fma(copies[p], factors[p], sum) : sum; });
          T* const total = totals + member * channels;
          (V::load(total, bundle.lanes) + sum).store(total, bundle.lanes);
        });
      }
    };
    __builtin_memset(share, 0, job.windows.taps() * group * channels * sizeof(T));
    walk.walk(walk.parts() * piece / pieces, walk.parts() * (piece + 1) / pieces,
              [&](const Stretch& stretch) { for_each_bundle<T>(stretch, channels, add); });
  });
}

}  // namespace

template <class T>
bool depthwise::suits(const Convolution& convolution) {
  return convolution.channels == convolution.filters &&
         widest_group<T> % (convolution.channels / convolution.groups) == 0 &&
         (convolution.groups > 1 || convolution.channels == 1);
}

template <class T>
void depthwise::convolve(const Convolve<T>& job) {
  with_group_size<T>(job, [&]<int group>(std::integral_constant<int, group>) {
    if (group == 1 || job.towards == Towards::windows)
      return convolve_groups<group>(job, job.kernel);
    const int64_t channels = job.channels;
    const Scratch<T> transposed(job.windows.taps() * group * channels);
    for (int64_t row = 0; row < job.windows.taps() * group; ++row) {
      for (int64_t c = 0; c < channels; ++c) {
        transposed[row * channels + c] =
            job.kernel[(row - row % group + c % group) * channels + c - c % group + row % group];
      }
    }
    convolve_groups<group>(job, transposed.data());
  });
}

template <class T>
void depthwise::differentiate(const KernelGradient<T>& job) {
  with_group_size<T>(job, [&]<int group>(std::integral_constant<int, group>) {
    differentiate_groups<group>(job);
  });
}

template bool depthwise::suits<float>(const Convolution&);
template bool depthwise::suits<double>(const Convolution&);
template void depthwise::convolve(const Convolve<float>&);
template void depthwise::convolve(const Convolve<double>&);
template void depthwise::differentiate(const KernelGradient<float>&);
template void depthwise::differentiate(const KernelGradient<double>&);

}  // namespace reel::kernels::inline REEL_TARGET
