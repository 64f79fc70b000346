// The state of every threshold metric: the weights of the negative and of the positive labels whose
// scores fall between each pair of neighbouring thresholds.
#pragma once

#include <memory>
#include <reel/kernels/metrics.hpp>

#include "define.hpp"
#include "parallel_totals.hpp"

namespace reel::metrics {

/// Targets, predictions and weights, contiguous and of one shape and dtype.
struct Elements {
  Tensor y_true;
  Tensor y_pred;
  /// Undefined if all are 1.
  Tensor weights;
  /// How many are not masked.
  double counted;

  explicit Elements(const Batch& batch);
  /// Throws ValueError if a score that has any weight lies outside [0, 1]. `remedy` ends the
  /// message.
  void require_probabilities(std::string_view remedy) const;

  template <class T>
  kernels::Columns<T> as_columns(int64_t columns) const {
    return {y_true.data<T>(), y_pred.data<T>(), weights.defined() ? weights.data<T>() : nullptr,
            columns == 0 ? 0 : y_pred.size() / columns, columns};
  }
};

/// The weights of the four outcomes at one threshold.
struct Confusion {
  double true_positives;
  double false_positives;
  double true_negatives;
  double false_negatives;

  double positives() const { return true_positives + false_negatives; }
  double negatives() const { return true_negatives + false_positives; }
  double predicted() const { return true_positives + false_positives; }
  double precision() const { return ratio(true_positives, predicted()); }
  double recall() const { return ratio(true_positives, positives()); }
  double specificity() const { return ratio(true_negatives, negatives()); }
};

/// Throws ValueError unless each lies in [0, 1] and they are not too many.
void require_thresholds(const std::vector<double>& thresholds);
/// `count` thresholds from 0 to 1; if just one, 0.5.
std::vector<double> evenly_spaced(int64_t count);

class Histogram {
 public:
  /// The thresholds may come in any order. With `inclusive`, a score equal to one is positive too.
  explicit Histogram(const std::vector<double>& thresholds, bool inclusive = false);

  /// How many numbers the state has for one column.
  size_t size() const { return 2 * (places_.size() + 1); }
  /// Counts the elements into `totals`. If that has room for several columns, they are kept apart.
  void count(const Elements& elements, Totals totals) const;
  /// The outcomes at each threshold, in the order given, for one column's state. NaN spoils all.
  std::vector<Confusion> outcomes(State state) const;

 private:
  /// Finds how many thresholds lie below a score, in constant time unless they crowd together.
  class Ruler {
   public:
    explicit Ruler(std::vector<double> rising);
    size_t below(double score) const;
    double lowest() const { return marks_[0]; }

   private:
    /// The thresholds, then infinity.
    std::vector<double> marks_;
    /// [0, 1] is cut into equal cells. For each, and one more, how many thresholds lie before it.
    std::vector<uint32_t> before_;
    double cells_;
  };

  template <class T>
  const Ruler& ruler() const {
    return std::is_same_v<T, float> ? *for_float_ : *for_double_;
  }
  /// Each element's place in its column's state, or `kernels::no_class` for NaN.
  template <class T>
  void find_bins(int32_t* bins, const T* labels, const T* scores, int64_t count) const;
  template <class T>
  void count_rows(const kernels::Columns<T>& in, Totals totals) const;

  /// Scores are compared with the thresholds as rounded to their own type.
  std::shared_ptr<const Ruler> for_float_;
  std::shared_ptr<const Ruler> for_double_;
  /// Where each threshold, in rising order, came in the list.
  std::vector<size_t> places_;
  /// Whether they divide [0, 1] equally, so that vectors can find the bins.
  bool is_even_;
};

}  // namespace reel::metrics
