#include <reel/kernels/class_pairs.hpp>

#include "target.hpp"

namespace reel::kernels {

template <Isa>
void PlacePairs::run() const {
  const PlacePairs job = *this;
  int32_t signs = 0;
  const auto for_each_pair = [&](const auto& place) {
    for (int32_t i = 0; i < job.count; ++i) {
      const int32_t label = job.labels[i];
      const int32_t guess = job.guesses[i];
      signs |= label | guess | (job.classes - 1 - label) | (job.classes - 1 - guess);
      place(i, label, guess);
    }
  };
  if (in_matrix) {
    for_each_pair([&](int32_t i, int32_t label, int32_t guess) {
      job.places[i] = (label * job.classes + guess) * counters + (i & (counters - 1));
    });
  } else {
    int32_t* const of_guesses = places + count;
    for_each_pair([&](int32_t i, int32_t label, int32_t guess) {
      job.places[i] = 2 * label + (label != guess ? 1 : 0);
      of_guesses[i] = 2 * guess + (label != guess ? 1 : 0);
    });
  }
  *are_known = signs >= 0;
}

REEL_INSTANTIATE(PlacePairs)

}  // namespace reel::kernels
