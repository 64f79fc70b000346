#include "math.hpp"
#include "windows/stretches.hpp"

namespace reel::kernels {

namespace {

template <bool is_selective, class T>
void sum_windows(const SumWindows<T>& job) {
  using V = Vec<T>;
  const bool towards_image = job.towards == Towards::image;
  StretchWalk(job.windows, job.towards, job.channels).walk_all([&](const Stretch& stretch) {
    for_each_bundle<T>(
        stretch, job.channels,
        [stretch, towards_image, target = job.target, source = job.source, chosen = job.chosen,
         scale = job.scale]<class B>(const B& bundle) {
          V sums[B::pixels];
          bundle.for_each_pixel([&](int p) { sums[p] = 0; });
          for (const Tap& tap : stretch) {
            bundle.for_each_pixel([&](int p) {
              V term = V::load(source + bundle.source(p, tap), bundle.lanes);
              if constexpr (is_selective) {
                const int64_t window = towards_image ? bundle.source(p, tap) : bundle.target(p);
                term = where(V::load(chosen + window, bundle.lanes) == tap.number, term, V(0));
              }
              sums[p] += term;
            });
          }
          bundle.for_each_pixel(
              [&](int p) { (sums[p] * scale).store(target + bundle.target(p), bundle.lanes); });
        });
  });
}

}  // namespace

template <class T>
template <Isa>
void SumWindows<T>::run() const {
  chosen != nullptr ? sum_windows<true>(*this) : sum_windows<false>(*this);
}

template <class T>
template <Isa>
void MaxOfWindows<T>::run() const {
  using V = Vec<T>;
  StretchWalk(windows, Towards::windows, channels).walk_all([&](const Stretch& stretch) {
    for_each_bundle<T>(
        stretch, channels,
        [stretch, values = largest, numbers = chosen, source = image]<class B>(const B& bundle) {
          V best[B::pixels];
          V number[B::pixels];
          bundle.for_each_pixel([&](int p) {
            best[p] = -infinity<T>;
            number[p] = stretch.taps[0].number;
          });
          for (const Tap& tap : stretch) {
            bundle.for_each_pixel([&](int p) {
              const V value = V::load(source + bundle.source(p, tap), bundle.lanes);
              const auto stays = (value <= best[p]) | isnan(best[p]);
              best[p] = where(stays, best[p], value);
              number[p] = where(stays, number[p], V(tap.number));
            });
          }
          bundle.for_each_pixel([&](int p) {
            best[p].store(values + bundle.target(p), bundle.lanes);
            if (numbers != nullptr) number[p].store(numbers + bundle.target(p), bundle.lanes);
          });
        });
  });
}

REEL_INSTANTIATE_FLOATS(SumWindows)
REEL_INSTANTIATE_FLOATS(MaxOfWindows)

}  // namespace reel::kernels
