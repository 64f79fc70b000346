#include <algorithm>
#include <cctype>
#include <reel/core/call.hpp>
#include <reel/core/no_recording.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {

// Large enough for any window, far enough apart to differ after any stride, and primes that no
// real layer is likely to have as a size.
constexpr int64_t first_stand_in = 1009;
constexpr int64_t second_stand_in = 2003;

bool has_unknown_size(const Tensor& tensor) {
  return tensor.defined() && !tensor.shape().is_known();
}

std::string with_none_for(int64_t stand_in, std::string message) {
  const std::string digits = fmt::to_string(stand_in);
  const auto is_digit_at = [&](size_t i) { return i < message.size() && std::isdigit(message[i]); };
  for (size_t at = message.find(digits); at != std::string::npos;
       at = message.find(digits, at + 1)) {
    if (!is_digit_at(at - 1) && !is_digit_at(at + digits.size())) {
      message.replace(at, digits.size(), "None");
    }
  }
  return message;
}

std::vector<Spec> specs_with(int64_t stand_in,
                             const std::function<Tensors(std::span<const Tensor>)>& function,
                             std::span<const Tensor> inputs) {
  Tensors concrete(inputs.begin(), inputs.end());
  for (Tensor& input : concrete) {
    if (!has_unknown_size(input)) continue;
    Spec spec = input.spec();
    std::replace(spec.shape.begin(), spec.shape.end(), unknown, stand_in);
    input = Tensor::placeholder(spec);
  }
  std::vector<Spec> specs;
  try {
    for (const Tensor& output : function(concrete)) specs.push_back(output.spec());
  } catch (Error& error) {
    if (std::any_of(inputs.begin(), inputs.end(), has_unknown_size)) {
      error.reword(with_none_for(stand_in, error.what()));
    }
    throw;
  }
  return specs;
}

}  // namespace

std::vector<Spec> infer_specs(const std::function<Tensors(std::span<const Tensor>)>& function,
                              std::span<const Tensor> inputs) {
  const NoRecording no_recording;
  std::vector<Spec> specs = specs_with(first_stand_in, function, inputs);
  if (std::none_of(inputs.begin(), inputs.end(), has_unknown_size)) return specs;

  const std::vector<Spec> others = specs_with(second_stand_in, function, inputs);
  const auto same_rank = [](const Spec& a, const Spec& b) {
    return a.shape.rank() == b.shape.rank();
  };
  if (!std::equal(specs.begin(), specs.end(), others.begin(), others.end(), same_rank)) {
    fail<ShapeError>("the number or rank of the results depends on an unknown size");
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    for (int axis = 0; axis < specs[i].shape.rank(); ++axis) {
      if (specs[i].shape[axis] != others[i].shape[axis]) specs[i].shape[axis] = unknown;
    }
  }
  return specs;
}

Tensors outputs_of(const std::shared_ptr<const Call>& call, std::span<const Spec> specs) {
  Tensors outputs;
  for (const Spec& spec : specs) {
    outputs.push_back(Tensor::placeholder(spec, call, static_cast<int>(outputs.size())));
  }
  return outputs;
}

}  // namespace reel
