#include <reel/internal/blank_weights.hpp>
#include <reel/internal/fail.hpp>

namespace reel::detail {

namespace {
/// For what a file need not hold, such as recurrent states.
constexpr int64_t spare_elements = int64_t{1} << 24;
thread_local BlankWeights* current = nullptr;
}  // namespace

BlankWeights::BlankWeights(int64_t elements_in_file)
    : left_(elements_in_file + spare_elements), outer_(std::exchange(current, this)) {}

BlankWeights::~BlankWeights() { current = outer_; }

bool BlankWeights::claim(const Shape& shape) {
  if (current == nullptr) return false;
  if (checked_size(shape) > current->left_) {
    fail<ValueError>("a weight of shape {} is more than the file holds", shape);
  }
  current->left_ -= shape.product();
  return true;
}

}  // namespace reel::detail
