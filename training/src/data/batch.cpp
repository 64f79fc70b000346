#include <reel/internal/fail.hpp>
#include <reel/training/batch.hpp>

#include "names.hpp"

namespace reel {

namespace {

/// How a message names tensor `index` of the group called `part`.
std::string label_of(std::string_view part, const TensorGroup& group, size_t index) {
  if (!group.names().empty()) return fmt::format("{}[\"{}\"]", part, group.names()[index]);
  return group.size() == 1 ? std::string(part) : fmt::format("{}[{}]", part, index);
}

int64_t samples_in(std::string_view part, const TensorGroup& group, size_t index) {
  const Tensor& tensor = group.all()[index];
  if (tensor.rank() == 0) {
    fail<ShapeError>("{} is a scalar, with no axis of samples; a Dataset of samples needs batch()",
                     label_of(part, group, index));
  }
  return tensor.shape()[0];
}

}  // namespace

TensorGroup::TensorGroup(std::initializer_list<std::pair<std::string, Tensor>> by_name) {
  Tensors tensors;
  std::vector<std::string> names;
  for (const auto& [name, tensor] : by_name) {
    names.push_back(name);
    tensors.push_back(tensor);
  }
  *this = TensorGroup(std::move(tensors), std::move(names));
}

TensorGroup::TensorGroup(Tensors tensors, std::vector<std::string> names) {
  if (!names.empty() && names.size() != tensors.size()) {
    fail<ValueError>("{} names were given for {} tensors", names.size(), tensors.size());
  }
  if (const auto name = detail::repeated_name(names)) {
    fail<ValueError>("two tensors are named \"{}\"", *name);
  }
  if (names.empty() && tensors.size() == 1) {
    only_ = std::move(tensors[0]);
  } else if (!tensors.empty()) {
    several_ = std::make_shared<Several>(Several{std::move(tensors), std::move(names)});
  }
}

const Tensor& TensorGroup::operator[](int index) const {
  if (index < 0 || std::cmp_greater_equal(index, size())) {
    fail<ValueError>("there is no tensor {} in a group of {}", index, size());
  }
  return all()[index];
}

const Tensor& TensorGroup::operator[](std::string_view name) const {
  return all()[detail::require_name(names(), name, "tensor")];
}

const Tensor& TensorGroup::only() const {
  if (size() != 1) fail<ValueError>("expected one tensor, but the group holds {}", size());
  return all()[0];
}

int64_t Batch::size() const {
  if (x.empty() || !x.all()[0].defined()) fail<ValueError>("x holds no tensor");
  const int64_t count = samples_in("x", x, 0);
  const auto check = [&](std::string_view part, const TensorGroup& group) {
    for (size_t i = 0; i < group.size(); ++i) {
      if (group.all()[i].defined() && samples_in(part, group, i) != count) {
        fail<ShapeError>("{} has {} samples but {} has {}; they must have the same number",
                         label_of("x", x, 0), count, label_of(part, group, i),
                         samples_in(part, group, i));
      }
    }
  };
  check("x", x);
  check("y", y);
  check("sample_weight", sample_weight);
  return count;
}

Batch Batch::slice(int64_t begin, int64_t end) const {
  if (begin < 0 || end < begin || end > size()) {
    fail<ValueError>("cannot take samples {} to {} from a batch of {}", begin, end, size());
  }
  return map([&](const Tensor& all) {
    return all.view(all.shape().with(0, end - begin), all.strides(), begin * all.strides()[0]);
  });
}

}  // namespace reel
