#include <reel/internal/fail.hpp>
#include <reel/internal/names.hpp>
#include <reel/metrics/per_output.hpp>

namespace reel {

PerOutput::PerOutput(std::span<const Tensor> tensors) {
  if (tensors.size() > 1) rest_.reserve(tensors.size() - 1);
  for (const Tensor& tensor : tensors) push_back(tensor);
}

PerOutput::PerOutput(std::span<const Named> tensors) {
  for (const auto& [name, tensor] : tensors) {
    names_.push_back(name);
    push_back(tensor);
  }
  if (const auto name = detail::repeated_name(names_))
    fail<ValueError>("output \"{}\" is given twice", *name);
}

void PerOutput::push_back(const Tensor& tensor) {
  if (size_++ == 0) {
    first_ = tensor;
  } else {
    rest_.push_back(tensor);
  }
}

}  // namespace reel
