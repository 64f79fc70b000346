#include <algorithm>
#include <reel/core/options.hpp>
#include <reel/internal/blank_weights.hpp>
#include <reel/internal/descriptions.hpp>
#include <reel/internal/fail.hpp>

#include "runner.hpp"

namespace reel::detail {

namespace {
/// For what a file need not hold, such as recurrent states.
constexpr int64_t spare_elements = int64_t{1} << 24;
constexpr int64_t most_results = int64_t{1} << 20;

thread_local BlankWeights* current = nullptr;

void require_placeholder(std::span<const Tensor> arguments) {
  const auto is_placeholder = [](const Tensor& x) { return x.defined() && x.is_placeholder(); };
  if (std::ranges::none_of(arguments, is_placeholder)) {
    fail<ValueError>("a call in a graph must depend on an input");
  }
}

/// Of all ops, only these two give more results than their description has parts.
int64_t results_beyond_description(std::string_view op, const Tensor& x, const Config& attributes) {
  const Config& sections = member(attributes, "indices_or_sections");
  if (op == "split" && sections.is_number()) return sections.as_int();
  if (op != "unstack" || !x.defined()) return 0;
  const Config& axis = member(attributes, "axis");
  return x.shape(axis.is_null() ? 0 : Codec<int>::decode(axis));
}
}  // namespace

BlankWeights::BlankWeights(int64_t elements_in_file)
    : elements_left_(elements_in_file + spare_elements),
      results_left_(most_results),
      outer_(std::exchange(current, this)) {}

BlankWeights::~BlankWeights() { current = outer_; }

bool BlankWeights::claim(const Shape& shape) {
  if (current == nullptr) return false;
  if (checked_size(shape) > current->elements_left_) {
    fail<ValueError>("a weight of shape {} is more than the file holds", shape);
  }
  current->elements_left_ -= shape.product();
  return true;
}

void BlankWeights::claim_results(int64_t count) {
  if (current == nullptr) return;
  if (count > current->results_left_) {
    fail<ValueError>("the graph has more than {} results, the limit for a file", most_results);
  }
  current->results_left_ -= std::max<int64_t>(count, 0);
}

void BlankWeights::claim_call(std::string_view op, std::span<const Tensor> inputs,
                              const Config& attributes) {
  if (current == nullptr) return;
  require_placeholder(inputs);
  claim_results(results_beyond_description(op, inputs[0], attributes));
}

void BlankWeights::claim_call(std::span<const Tensor> inputs, const CallOptions& options) {
  if (current != nullptr) require_placeholder(LayerCall(Layer(), inputs, options).inputs());
}

}  // namespace reel::detail
