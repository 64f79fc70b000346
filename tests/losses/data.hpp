// The kinds of target and prediction that the tables of losses and metrics draw on.
#pragma once

#include <reel/autograd.hpp>
#include <reel/core/options.hpp>
#include <reel/losses.hpp>

#include "support/testing.hpp"

namespace reel::testing {

/// Makes float64 or int32 data for predictions of `shape`, whose last axis holds the classes.
using Maker = Tensor (*)(const Shape& shape, uint64_t seed);

inline Tensor reals(const Shape& shape, uint64_t seed) {
  return sample(shape, seed, DType::float64);
}
inline Tensor fractions(const Shape& shape, uint64_t seed) { return sigmoid(reals(shape, seed)); }
inline Tensor counts(const Shape& shape, uint64_t seed) { return 5 * fractions(shape, seed); }
inline Tensor simplex(const Shape& shape, uint64_t seed) { return softmax(reals(shape, seed)); }
inline Tensor directions(const Shape& shape, uint64_t seed) {
  return normalize(reals(shape, seed));
}
inline Tensor bits(const Shape& shape, uint64_t seed) {
  return cast(reals(shape, seed) > 0, DType::float64);
}
inline Tensor classes(const Shape& shape, uint64_t seed) { return argmax(reals(shape, seed), -1); }
inline Tensor one_hots(const Shape& shape, uint64_t seed) {
  return one_hot(classes(shape, seed), shape[-1], -1, DType::float64);
}
/// 0, 1, 0, 1, …, so that every sample has a partner of each kind.
inline Tensor two_groups(const Shape& shape, uint64_t /*seed*/) { return arange(shape[0]) % 2; }
/// For CTC: two labels for each sequence, of which some are padding, and six steps of logits.
inline Tensor transcripts(const Shape& shape, uint64_t seed) {
  return classes({shape[0], 2, shape[-1]}, seed);
}
inline Tensor frames(const Shape& shape, uint64_t seed) {
  return reals({shape[0], 6, shape[-1]}, seed);
}

inline Tensor doubles(std::initializer_list<double> values) { return tensor<double>(values); }
inline Tensor number(double value) { return tensor(value, DType::float64); }

/// `x` with all of one sample's elements set to `value`.
inline Tensor with_sample(const Tensor& x, int64_t index, Scalar value) {
  const Shape column = Dims::filled(x.rank(), 1).with(0, x.shape(0));
  return where(reshape(arange(x.shape(0)) == index, column), value, x);
}

/// The config of a class with these options, which are JSON, and any `more`.
inline Config config_for(std::string_view class_name, std::string_view options,
                         const Config& more = {}) {
  Config config = Config::parse(options);
  for (size_t i = 0; i < more.keys().size(); ++i) config.set(more.keys()[i], more.values()[i]);
  return Config::object({{"class_name", class_name}, {"config", config}});
}

struct Differentiated {
  Tensor value;
  Tensor gradient;
};

inline Differentiated differentiate(const Tensor& x,
                                    const std::function<Tensor(const Tensor&)>& function) {
  GradientTape tape;
  tape.watch(x);
  const Tensor value = function(x);
  return {value, tape.gradient(value, x)};
}

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

}  // namespace reel::testing
