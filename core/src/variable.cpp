#include <reel/core/variable.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/recording.hpp>

#include "identity.hpp"

namespace reel {

namespace {

Tensor copy_of(const Tensor& value, DType dtype) {
  value.raw_data();  // refuses a placeholder before its shape is used
  Tensor copy = Tensor::uninitialized(value.shape(), dtype);
  value.copy_to(copy.mutable_raw_data(), dtype);
  return copy;
}

}  // namespace

Variable::Variable(const Tensor& initial, VariableOptions options)
    : state_(std::make_shared<State>(
          State{copy_of(initial, initial.dtype()), new_id(), std::move(options)})) {}

Tensor Variable::value() const {
  if (!is_recording()) return constant();
  // An id of its own keeps this read apart from those made before the tape began.
  Tensor read = constant().detached();
  for (Recorder* tape = detail::hooks.recorders; tape != nullptr; tape = tape->next()) {
    tape->record_read(*this, read);
  }
  return read;
}

void Variable::assign(const Tensor& value) const {
  Tensor& current = state().value;
  if (value.shape() != current.shape()) {
    fail<ShapeError>("cannot assign shape {} to variable \"{}\" of shape {}", value.shape(), name(),
                     current.shape());
  }
  if (value.id() == current.id()) return;
  if (current.is_sole_owner()) {
    value.copy_to(current.mutable_raw_data(), current.dtype());
  } else {
    current = copy_of(value, current.dtype());
  }
}

Tensor& Variable::unshared() const {
  Tensor& current = state().value;
  if (!current.is_sole_owner()) current = copy_of(current, current.dtype());
  return current;
}

void* Variable::mutable_raw_data() const { return const_cast<void*>(unshared().raw_data()); }

void Variable::refuse_undefined() { fail("the variable is undefined: it was never given a value"); }

}  // namespace reel
