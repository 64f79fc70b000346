#pragma once

#include <reel/kernels/launch.hpp>

namespace reel::kernels {

/// Finds where each pair of a label and a guess is counted, on the calling thread.
struct PlacePairs {
  /// Neighbouring pairs take turns among this many counters for a cell, so that an addition seldom
  /// waits for the one before.
  static constexpr int32_t counters = 4;

  /// If `in_matrix`, the pairs' places in [classes, classes, counters]. Otherwise the labels' and
  /// then the guesses' places in [classes, 2], whose second column is for pairs that differ.
  int32_t* places;
  /// Whether all lie in [0, classes). If not, the places mean nothing.
  bool* are_known;
  const int32_t* labels;
  const int32_t* guesses;
  int32_t count;
  int32_t classes;
  bool in_matrix;

  template <Isa>
  void run() const;
};

}  // namespace reel::kernels
