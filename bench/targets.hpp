// The options and data of the workloads
//
//     loss:NAME,ROWS,COLUMNS            the value and its gradient
//     compiled_loss:NAME,ROWS,COLUMNS   the same, with a running mean
//     metric:NAME,ROWS,COLUMNS          one update
//
// NAME is a class, with "FromLogits" after it for `from_logits`. reel and libtorch get the same
// data.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "harness.hpp"

namespace bench {

enum class Data : uint8_t {
  // [rows, columns]
  normal,
  unit,
  simplex,
  unit_length,
  bits,
  one_hot,
  class_map,
  // [rows]
  classes,
  // [rows, ctc_labels] and [rows, ctc_steps, columns]
  transcripts,
  frames,
};
inline constexpr int64_t ctc_labels = 10;
inline constexpr int64_t ctc_steps = 50;
/// The `k` of the top-k metrics, and the thresholds of those that trace a curve: Keras's defaults.
inline constexpr int64_t top_k = 5;
inline constexpr int64_t curve_thresholds = 200;

struct Array {
  std::vector<int64_t> shape;
  std::vector<float> values;
  bool is_integer;
};

inline Array draw(Data data, int64_t rows, int64_t columns, unsigned seed) {
  using enum Data;
  Array array{{rows, columns}, {}, data == class_map || data == classes || data == transcripts};
  if (data == classes) array.shape = {rows};
  if (data == transcripts) array.shape = {rows, ctc_labels};
  if (data == frames) array.shape = {rows, ctc_steps, columns};
  std::mt19937 engine(seed);
  const auto below = [&](int64_t count) {
    return static_cast<float>(engine() % std::max<int64_t>(count, 1));
  };
  const auto next = [&] {
    if (data == transcripts) return 1 + below(columns - 1);
    if (array.is_integer) return below(columns);
    if (data == bits || data == one_hot) return below(data == bits ? 2 : 1);
    if (data == unit || data == simplex)
      return std::uniform_real_distribution<float>(0.05F, 0.95F)(engine);
    return std::normal_distribution<float>()(engine);
  };
  for (int64_t row = 0; row < rows; ++row) {
    std::vector<float> values(data == classes ? 1
                                              : array.shape[1] * (data == frames ? columns : 1));
    std::ranges::generate(values, next);
    if (data == one_hot) values[engine() % columns] = 1;
    float size = 0;
    for (const float value : values) size += data == simplex ? value : value * value;
    const float divisor = data == simplex ? size : data == unit_length ? std::sqrt(size) : 1;
    for (const float value : values) array.values.push_back(value / divisor);
  }
  return array;
}

/// One loss or metric, on data of one size.
struct Targets {
  std::string name;
  std::string class_name;
  bool from_logits;
  int64_t columns;
  Array y_true;
  Array y_pred;

  explicit Targets(const Arguments& words)
      : name(words.word(0)),
        class_name(name.substr(0, name.rfind("FromLogits"))),
        from_logits(class_name != name),
        columns(words[2]) {
    const auto [truth, guess] = kinds();
    y_true = draw(truth, words[1], columns, 1);
    y_pred = draw(from_logits ? Data::normal : guess, words[1], columns, 2);
  }

  bool mentions(std::initializer_list<const char*> words) const {
    return std::ranges::any_of(words, [&](const char* word) { return class_name.contains(word); });
  }

 private:
  std::pair<Data, Data> kinds() const {
    using enum Data;
    if (mentions({"CTC"})) return {transcripts, frames};
    if (mentions({"Circle"})) return {classes, unit_length};
    if (mentions({"Sparse", "Generalized"})) return {classes, simplex};
    if (mentions({"Categorical", "OneHot", "F1", "FBeta"})) return {one_hot, simplex};
    if (mentions({"KL"})) return {simplex, simplex};
    if (mentions({"Hinge"})) return {bits, normal};
    if (mentions({"Binary", "Dice", "Tversky", "AUC", "True", "False", "Precision", "Recall",
                  "Sensitivity"}))
      return {bits, unit};
    if (mentions({"IoU", "Accuracy"})) return {class_map, class_map};
    return {unit, unit};
  }
};

}  // namespace bench
