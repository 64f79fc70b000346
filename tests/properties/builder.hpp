// Grows a random program, and checks each step against its reference as it is added.
#pragma once

#include <random>

#include "ops/table.hpp"
#include "program.hpp"

namespace reel::testing {

/// Thrown for a step that is rightly computed but no use: its values are wild, or it is at a kink.
struct Unsuitable {};

class Builder {
 public:
  /// A `smooth` program has float64 for all its floats, and derivatives at its inputs.
  Builder(uint64_t seed, bool smooth) : engine_(seed), smooth_(smooth) {}

  const Program& program() const { return program_; }
  const Tensors& values() const { return values_; }
  /// Each value as it was when it was made.
  const Arrays& arrays() const { return arrays_; }
  Shape shape(Value value) const { return values_[value].shape(); }
  DType dtype(Value value) const { return values_[value].dtype(); }
  bool is_smooth() const { return smooth_; }

  // Draws. They use no std distribution, so that a seed means the same with any library.
  int64_t between(int64_t low, int64_t high) { return low + engine_() % (high - low + 1); }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class Items>
  const auto& one_of(const Items& items) {
    return items[between(0, std::ssize(items) - 1)];
  }
  /// Mostly 2 to 5; also 0, 1, and more than a vector's lanes.
  int64_t any_size();
  Shape any_shape();
  DType any_dtype();
  Dims any_order(int rank);
  /// Mostly one of the latest, so that programs are deep.
  Value any_value();

  /// A new contiguous input. Unless `argument` has a dtype, it has any.
  Value input(const Argument& argument);
  Value input(const Tensor& value);
  /// Adds a step and gives its first result. Throws Error if it does not do as `reference` does.
  /// Its last `constant_results` pass no gradient, and are left out of a smooth program.
  Value apply(std::string_view op, const Config& attributes, std::vector<Value> arguments,
              const Reference& reference, int constant_results = 0);

 private:
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  void keep(const Tensor& value, const Tensor& above, const Tensor& below);

  std::mt19937_64 engine_;
  bool smooth_;
  Program program_;
  Tensors values_;
  Arrays arrays_;
  /// In a smooth program, the values with all inputs moved a little one way, and the other.
  Tensors above_;
  Tensors below_;
};

}  // namespace reel::testing
