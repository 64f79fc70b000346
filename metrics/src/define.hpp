// What the definitions of the built-in metrics share.
#pragma once

#include <reel/internal/option_ranges.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/ops/creation.hpp>

namespace reel::metrics {

using losses::Batch;
using State = std::span<const double>;
using Totals = std::span<double>;

/// The Definition that `make()` gives, with the names and options filled in. If `make` refuses an
/// option, the message names the class.
template <class AnyOptions, class Make>
Metric::Definition define(const char* class_name, const char* default_name,
                          const AnyOptions& options, const Make& make) {
  Metric::Definition definition = with_context(class_name, [&] {
    require_possible_axis(options);
    return make();
  });
  definition.class_name = class_name;
  definition.config = to_config(options);
  definition.options = {options.name.empty() ? default_name : options.name, options.dtype};
  return definition;
}

inline Tensor scalar(double value) { return tensor(value, DType::float64); }

/// a / b, or 0 if b is 0.
inline double ratio(double a, double b) { return b == 0 ? a * 0 : a / b; }

/// The size of the last axis. A vector is one column.
inline int64_t column_count(const Tensor& x) { return x.rank() <= 1 ? 1 : x.shape()[-1]; }

/// The float dtype that holds all of x's values: float32 if it can.
inline DType exact_dtype(const Tensor& x) {
  return x.dtype() == DType::float32 || size_of(x.dtype()) < 4 ? DType::float32 : DType::float64;
}

inline bool is_any_accuracy(std::string_view word) { return word == "accuracy" || word == "acc"; }
/// The accuracy that the shapes of each batch decide, under one of those words.
Metric any_accuracy(std::string_view word);

/// The first highest-scoring class along the last axis, or `kernels::no_class` where there is NaN.
Tensor best_classes(const Tensor& scores);

/// Writes the two totals of a running mean. Each of `values` is a sum of `terms` equal parts.
void measure_mean(const Tensor& values, const Tensor& sample_weight, const Tensor& mask,
                  Totals totals, int64_t terms = 1);
/// A running mean, of which `measure` finds the totals.
Metric::Definition running_mean(Direction direction,
                                std::function<void(const Batch&, Totals)> measure);

}  // namespace reel::metrics
