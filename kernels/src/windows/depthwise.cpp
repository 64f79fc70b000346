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
template <int group, int pixels, int member = 0, class T, class Body>
[[gnu::always_inline]] inline void for_each_member(const Vec<T>* values, const Body& body) {
  Vec<T> copies[pixels];
  REEL_UNROLL
  for (int p = 0; p < pixels; ++p) {
    copies[p] =
        copy_member<group, member>(values[p], std::make_integer_sequence<int, Vec<T>::lanes>());
  }
  body(member, copies);
  if constexpr (member + 1 < group) for_each_member<group, pixels, member + 1>(values, body);
}

/// Copies rows of weights, repeating each to `length` for the pixels that share a vector, and
/// transposing each group's square of them if asked.
template <class T>
void arrange(T* to, int64_t length, const T* from, int64_t rows, int64_t channels, int64_t group,
             bool transposes) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t first = 0; first < length; first += channels) {
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t swap = transposes ? (row ^ c) & (group - 1) : 0;
        *to++ = from[(row ^ swap) * channels + (c ^ swap)];
      }
    }
  }
}

template <int group, class T>
void convolve_groups(const Convolve<T>& job) {
  using V = Vec<T>;
  const int64_t channels = job.channels;
  const int64_t length = channels * pixels_per_vector<T>(channels);
  const int64_t rows = job.windows.taps() * group;
  const bool transposes = group > 1 && job.towards == Towards::image;
  const bool arranges = length > channels || transposes;
  const Scratch<T> arranged(arranges ? (rows + 1) * length : 0);
  const T* kernel = job.kernel;
  const T* bias = job.bias;
  if (arranges) {
    arrange(arranged.data(), length, kernel, rows, channels, group, transposes);
    kernel = arranged.data();
    if (bias != nullptr) {
      arrange(&arranged[rows * length], length, bias, 1, channels, group, false);
      bias = &arranged[rows * length];
    }
  }

  const auto sum = [length, kernel, bias, out = job.target,
                    source = job.source]<class B>(const B& bundle) {
    const V start = bias != nullptr ? V::load(bias + bundle.channel, bundle.lanes) : V(0);
    V sums[B::pixels];

    bundle.for_each_pixel([&](int p) { sums[p] = start; });
    bundle.for_each_tap(source, [&](const Tap& tap, const V* values) {
      const T* const weights = kernel + tap.number * group * length + bundle.channel;
      for_each_member<group, B::pixels>(values, [&](int member, const V* copies) {
        const V weight = V::load(weights + member * length, bundle.lanes);
        bundle.for_each_pixel([&](int p) { sums[p] = fma(copies[p], weight, sums[p]); });
      });
    });
    bundle.store(sums, out);
  };
  StretchWalk(job.windows, job.towards, channels).walk_all([&](const Stretch& stretch) {
    for_each_bundle<T, group == 1>(stretch, channels, sum);
    if (job.activation == Activation::linear) return;
    activate(job.activation, job.target + stretch.target, stretch.target_step, stretch.pixels,
             channels);
  });
}

template <int group, class T>
void differentiate_groups(const KernelGradient<T>& job) {
  using V = Vec<T>;
  constexpr int64_t most_pieces = 32;
  const int64_t channels = job.channels;
  const StretchWalk walk(job.windows, Towards::windows, channels);
  const int64_t pieces = lesser(divide_up(walk.parts(), walk.grain()), most_pieces);

  const int64_t rows = job.windows.taps() * group;
  const int64_t used = channels * pixels_per_vector<T>(channels);
  // Whole vectors, since a load cannot take its value straight from a partial store.
  const int64_t length = round_up(used, V::lanes);

  sum_of_pieces(job, pieces, 1, pieces * task_products, [&](T* share, int64_t piece, int64_t) {
    const Scratch<T> scratch(rows * length);
    T* const sums = scratch.data();
    const auto add = [length, sums, image = job.image,
                      upstream = job.upstream]<class B>(const B& bundle) {
      V factors[B::pixels];

      bundle.load(factors, upstream);
      bundle.for_each_tap(image, [&](const Tap& tap, const V* values) {
        T* const totals = sums + tap.number * group * length + bundle.channel;
        for_each_member<group, B::pixels>(values, [&](int member, const V* copies) {
          V sum = 0;
          bundle.for_each_pixel([&](int p) { sum = fma(copies[p], factors[p], sum); });
          T* const total = totals + member * length;
          (V::load(total) + sum).store(total);
        });
      });
    };
    __builtin_memset(sums, 0, rows * length * sizeof(T));
    walk.walk(
        walk.parts() * piece / pieces, walk.parts() * (piece + 1) / pieces,
        [&](const Stretch& stretch) { for_each_bundle<T, group == 1>(stretch, channels, add); });
    for (int64_t row = 0; row < rows; ++row) {
      T* const to = share + row * channels;
      const T* const from = sums + row * length;
      __builtin_memcpy(to, from, channels * sizeof(T));
      for (int64_t i = channels; i < used; ++i) to[i % channels] += from[i];
    }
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
  with_group_size<T>(
      job, [&]<int group>(std::integral_constant<int, group>) { convolve_groups<group>(job); });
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
