#include <cstring>
#include <new>
#include <reel/core/call.hpp>
#include <reel/core/tensor.hpp>
#include <reel/core/threads.hpp>
#include <reel/internal/element.hpp>
#include <reel/internal/fail.hpp>
#include <reel/internal/pool.hpp>

#include "identity.hpp"
#include "poison.hpp"

namespace reel {

/// The head of a pooled block. Owned elements follow it; borrowed ones lie elsewhere.
struct alignas(pool::alignment) detail::Storage {
  Storage(const Shape& shape, const Strides& strides, DType dtype, int64_t size, bool contiguous,
          size_t bytes)
      : first{{}, dtype, contiguous, new_id(), nullptr, this, size, shape, strides},
        block_bytes(bytes) {}

  /// The tensor that it was made for, which so needs no block of its own.
  TensorBody first;
  Owners owners{};
  Device device = Device::cpu;
  bool writable = false;
  int output_index = 0;
  size_t block_bytes;
  /// What keeps borrowed elements alive, or the Call that made a placeholder.
  std::shared_ptr<const void> keeper{};
};

namespace {

using detail::Storage;
using detail::TensorBody;

/// The first body of new storage with room for `element_bytes`.
TensorBody* new_storage(const Shape& shape, const Strides& strides, DType dtype, int64_t size,
                        bool contiguous, size_t element_bytes = 0) {
  const size_t bytes = sizeof(Storage) + element_bytes;
  auto* const storage =
      new (pool::allocate(bytes)) Storage(shape, strides, dtype, size, contiguous, bytes);
  // The padding, so that a read before the first element shows too.
  const auto* const padding = reinterpret_cast<const char*>(&storage->keeper + 1);
  ASAN_POISON_MEMORY_REGION(padding, reinterpret_cast<const char*>(storage + 1) - padding);
  return &storage->first;
}

/// Another body over the storage of `source`.
TensorBody* new_view(const TensorBody& source, const Shape& shape, const Strides& strides,
                     int64_t size, bool contiguous, void* data) {
  auto* const body = new (pool::allocate(sizeof(TensorBody))) TensorBody{
      {}, source.dtype, contiguous, new_id(), data, source.storage, size, shape, strides};
  source.storage->owners.add();
  return body;
}

/// Out of line, so that giving up a share that is not the last saves no registers.
[[gnu::noinline]] void destroy(TensorBody* body) noexcept {
  Storage* const storage = body->storage;
  if (body != &storage->first) pool::deallocate(body, sizeof(TensorBody));
  if (!storage->owners.drop()) return;
  const size_t bytes = storage->block_bytes;
  storage->~Storage();
  pool::deallocate(storage, bytes);
}

bool is_row_major(const Shape& shape, const Strides& strides) {
  int64_t expected = 1;
  bool matches = true;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    matches = matches && (shape[axis] == 1 || strides[axis] == expected);
    expected *= shape[axis];
  }
  return matches || expected == 0;
}

int64_t checked_size(const Shape& shape, const Strides& strides) {
  if (strides.rank() != shape.rank()) {
    fail<ShapeError>("shape {} and strides {} differ in length", shape, strides);
  }
  return reel::checked_size(shape);
}

/// Copies the part of `tensor` at `from`, from `axis` inwards, and returns the end of the copy.
template <class To, class From>
To* copy_elements(const Tensor& tensor, int axis, const From* from, To* to) {
  const bool flat = tensor.is_contiguous();
  const int64_t length = flat ? tensor.size() : tensor.shape()[axis];
  const int64_t stride = flat ? 1 : tensor.strides()[axis];
  if (flat || axis == tensor.rank() - 1) {
    for (int64_t i = 0; i < length; ++i) to[i] = convert<To>(from[i * stride]);
    return to + length;
  }
  for (int64_t i = 0; i < length; ++i) to = copy_elements(tensor, axis + 1, from + i * stride, to);
  return to;
}

}  // namespace

void detail::release(TensorBody* body) noexcept {
  if (body->owners.drop()) destroy(body);
}

Tensor Tensor::uninitialized(const Shape& shape, DType dtype) {
  const int64_t size = checked_size(shape);
  TensorBody* const body = new_storage(shape, shape, dtype, size, true, size * size_of(dtype));
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    body->strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  body->storage->writable = true;
  body->data = body->storage + 1;
  return Tensor(body);
}

Tensor Tensor::borrow(const void* data, const Shape& shape, const Strides& strides, DType dtype,
                      std::shared_ptr<const void> owner) {
  if (checked_size(shape) == 0) return uninitialized(shape, dtype);
  if (data == nullptr) fail<ValueError>("cannot borrow shape {} from a null pointer", shape);
  const int64_t size = checked_size(shape, strides);
  TensorBody* const body = new_storage(shape, strides, dtype, size, is_row_major(shape, strides));
  body->storage->keeper = std::move(owner);
  body->data = const_cast<void*>(data);
  return Tensor(body);
}

Tensor Tensor::placeholder(const Spec& spec, std::shared_ptr<const Call> origin, int output_index) {
  Shape known = spec.shape;
  for (int64_t& length : known) length = length == unknown ? 1 : length;
  const int64_t size = checked_size(known);
  TensorBody* const body = new_storage(spec.shape, contiguous_strides(known), spec.dtype,
                                       known == spec.shape ? size : unknown, true);
  body->storage->keeper = std::move(origin);
  body->storage->output_index = output_index;
  return Tensor(body);
}

Device Tensor::device() const { return body().storage->device; }

bool Tensor::is_sole_owner() const {
  const TensorBody& self = body();
  return self.owners.count() == 1 && self.storage->writable && self.storage->owners.count() == 1;
}

void* Tensor::mutable_raw_data() {
  require_values();
  if (!is_sole_owner()) fail("cannot write to a tensor whose elements are shared or borrowed");
  return body_->data;
}

Tensor Tensor::view(const Shape& shape, const Strides& strides, int64_t offset) const {
  if (is_placeholder()) return placeholder({shape, dtype()});
  const int64_t size = checked_size(shape, strides);
  const int64_t skipped = size == 0 ? 0 : offset * static_cast<int64_t>(size_of(dtype()));
  return Tensor(new_view(*body_, shape, strides, size, is_row_major(shape, strides),
                         static_cast<char*>(body_->data) + skipped));
}

Tensor Tensor::detached() const {
  const TensorBody& self = body();
  return Tensor(new_view(self, self.shape, self.strides, self.size, self.contiguous, self.data));
}

std::shared_ptr<const Call> Tensor::origin() const {
  return is_placeholder() ? std::static_pointer_cast<const Call>(body_->storage->keeper) : nullptr;
}

int Tensor::output_index() const { return body().storage->output_index; }

void Tensor::copy_to(void* destination, DType dtype) const {
  const void* source = raw_data();
  if (size() == 0) return;
  if (is_contiguous() && dtype == this->dtype()) {
    const auto bytes = static_cast<int64_t>(size() * size_of(dtype));
    return parallel_for(bytes, 256 << 10, [&](int64_t begin, int64_t end) {
      std::memcpy(static_cast<char*>(destination) + begin, static_cast<const char*>(source) + begin,
                  end - begin);
    });
  }
  with_type(this->dtype(), [&]<class From>() {
    with_type(dtype, [&]<class To>() {
      copy_elements(*this, 0, static_cast<const From*>(source), static_cast<To*>(destination));
    });
  });
}

void Tensor::copy_item_to(void* destination, DType dtype) const {
  require_values();
  if (size() != 1) {
    fail<ShapeError>("item: a tensor of shape {} has {} elements, not one", shape(), size());
  }
  if (dtype != this->dtype()) return copy_to(destination, dtype);
  with_bits_type(dtype, [&]<class T>() { std::memcpy(destination, body_->data, sizeof(T)); });
}

void Tensor::refuse_undefined() { fail("the tensor is undefined: it was never given a value"); }

void Tensor::refuse_placeholder() const {
  fail("cannot read {}: it has no values until a model is called on real data", *this);
}

void Tensor::refuse_dtype(DType wanted) const {
  fail<DTypeError>("cannot address the elements of a {} tensor as {}", dtype(), wanted);
}

}  // namespace reel
