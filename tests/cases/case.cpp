#include "case.hpp"

#include <reel/autograd.hpp>
#include <reel/fmt.hpp>

#include "support/testing.hpp"

namespace reel::cases {

const Config& member(const Config& object, std::string_view key) {
  static const Config null;
  const Config* found = object.find(key);
  return found != nullptr ? *found : null;
}

Tensor tensor_of(const Config& recorded) {
  if (recorded.is_null()) return {};
  const DType dtype = parse_dtype(recorded.at("dtype").as_string());
  const Shape shape = Codec<Dims>::decode(recorded.at("shape"));
  if (const Config* fill = recorded.find("fill"))
    return full(shape, Codec<Scalar>::decode(*fill), dtype);
  const std::vector<Config>& data = recorded.at("data").as_list();
  Tensor result = Tensor::uninitialized(shape, dtype);
  if (std::ssize(data) != result.size())
    throw Mismatch("a recorded tensor's data does not fit its shape");
  auto* elements = static_cast<char*>(result.mutable_raw_data());
  for (size_t i = 0; i < data.size(); ++i)
    Codec<Scalar>::decode(data[i]).store(dtype, elements + i * size_of(dtype));
  return result;
}

Tensors tensors_of(const Config& recorded) {
  Tensors tensors;
  if (recorded.is_null()) return tensors;
  for (const Config& item : recorded.as_list()) tensors.push_back(tensor_of(item));
  return tensors;
}

void Case::expect(std::string_view what, const Tensor& actual, const Tensor& expected) const {
  const std::string why = testing::difference(actual, expected, fields_.at("rtol").as_double(),
                                              fields_.at("atol").as_double());
  if (!why.empty()) throw Mismatch(fmt::format("{}: {}", what, why));
}

void Case::expect(std::string_view what, const Tensors& actual, const Tensors& expected) const {
  if (actual.size() != expected.size()) {
    throw Mismatch(
        fmt::format("{}: got {} tensors, expected {}", what, actual.size(), expected.size()));
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    if (expected[i].defined()) expect(fmt::format("{}[{}]", what, i), actual[i], expected[i]);
  }
}

void Case::expect_values(std::string_view what, const Tensor& actual,
                         const Tensor& expected) const {
  expect(what, cast(actual, DType::float64), cast(expected, DType::float64));
}

void Case::expect_call(const Config& recorded, const std::function<Tensors()>& function,
                       const Tensors& inputs, const Variables& weights) const {
  GradientTape tape({.persistent = true});
  for (const Tensor& input : inputs) {
    if (is_float(input.dtype())) tape.watch(input);
  }
  const Tensors outputs = function();
  if (recorded.find("outputs") == nullptr) return;
  expect("outputs", outputs, tensors_of(recorded.at("outputs")));

  const Tensors cotangents = tensors_of(member(recorded, "cotangents"));
  Tensors targets;
  Tensors seeds;
  for (size_t i = 0; i < cotangents.size(); ++i) {
    if (!cotangents[i].defined()) continue;
    targets.push_back(outputs.at(i));
    seeds.push_back(cotangents[i]);
  }
  if (targets.empty()) return;
  const GradientOptions options{.output_gradients = seeds,
                                .unconnected_gradients = Unconnected::zero};
  Tensors gradients = tape.gradient(targets, inputs, options);
  for (const Tensor& gradient : tape.gradient(targets, weights, options))
    gradients.push_back(gradient);
  expect("gradients", gradients, tensors_of(recorded.at("gradients")));
}

}  // namespace reel::cases
