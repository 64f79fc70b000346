#include <algorithm>
#include <cctype>
#include <exception>
#include <reel/core/call.hpp>
#include <reel/core/no_recording.hpp>
#include <reel/internal/fail.hpp>

namespace reel {

namespace {

using Function = std::function<Tensors(std::span<const Tensor>)>;

/// Large enough for any window, and far enough apart to differ after any stride.
struct StandIns {
  int64_t first;
  int64_t second;
};
/// No real layer is likely to have these as a size.
constexpr StandIns primes{1009, 2003};
/// For a function that needs an unknown size to divide evenly, as a split or a U-Net does.
constexpr StandIns round_numbers{1920, 3840};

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

std::vector<Spec> specs_of(const Tensors& tensors) {
  std::vector<Spec> specs;
  for (const Tensor& tensor : tensors) specs.push_back(tensor.spec());
  return specs;
}

std::vector<Spec> specs_with(int64_t stand_in, const Function& function,
                             std::span<const Tensor> inputs) {
  Tensors concrete(inputs.begin(), inputs.end());
  for (Tensor& input : concrete) {
    if (!has_unknown_size(input)) continue;
    Spec spec = input.spec();
    std::ranges::replace(spec.shape, unknown, stand_in);
    input = Tensor::placeholder(spec);
  }
  try {
    return specs_of(function(concrete));
  } catch (Error& error) {
    error.reword(with_none_for(stand_in, error.what()));
    throw;
  }
}

std::vector<Spec> specs_across(StandIns stand_ins, const Function& function,
                               std::span<const Tensor> inputs) {
  std::vector<Spec> specs = specs_with(stand_ins.first, function, inputs);
  const std::vector<Spec> others = specs_with(stand_ins.second, function, inputs);
  const auto same_rank = [](const Spec& a, const Spec& b) {
    return a.shape.rank() == b.shape.rank();
  };
  if (!std::ranges::equal(specs, others, same_rank)) {
    fail<ShapeError>("the number or rank of the results depends on an unknown size");
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    for (int axis = 0; axis < specs[i].shape.rank(); ++axis) {
      if (specs[i].shape[axis] != others[i].shape[axis]) specs[i].shape[axis] = unknown;
    }
  }
  return specs;
}

}  // namespace

std::vector<Spec> infer_specs(const Function& function, std::span<const Tensor> inputs) {
  const NoRecording no_recording;
  if (std::ranges::none_of(inputs, has_unknown_size)) return specs_of(function(inputs));
  std::exception_ptr first_refusal;
  for (const StandIns stand_ins : {primes, round_numbers}) {
    try {
      return specs_across(stand_ins, function, inputs);
    } catch (const ShapeError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

Tensors outputs_of(const std::shared_ptr<const Call>& call, std::span<const Spec> specs) {
  Tensors outputs;
  for (const Spec& spec : specs) {
    outputs.push_back(Tensor::placeholder(spec, call, static_cast<int>(outputs.size())));
  }
  return outputs;
}

}  // namespace reel
