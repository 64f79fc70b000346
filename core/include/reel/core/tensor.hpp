#pragma once

#include <atomic>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <reel/core/dtype.hpp>
#include <reel/core/shape.hpp>
#include <string>
#include <utility>
#include <vector>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

namespace reel {

class Call;

namespace detail {

struct Storage;

/// A reference count that starts at one. An atomic write takes as long as a small kernel, so it is
/// spared wherever no other thread could be counting.
class Owners {
 public:
  void add() noexcept {
    if (is_only_thread()) return count_.store(count() + 1, std::memory_order_relaxed);
    count_.fetch_add(1, std::memory_order_relaxed);
  }
  /// Gives up one share, and says whether it was the last.
  bool drop() noexcept {
    const int32_t before = count();
    if (before == 1) return true;
    if (!is_only_thread()) return count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
    count_.store(before - 1, std::memory_order_relaxed);
    return false;
  }
  int32_t count() const noexcept { return count_.load(std::memory_order_acquire); }

 private:
  static bool is_only_thread() noexcept {
#if __has_include(<sys/single_threaded.h>)
    return __libc_single_threaded != 0;
#else
    return false;
#endif
  }

  std::atomic<int32_t> count_{1};
};

/// What the copies of one Tensor share: an identity, and a layout over storage.
struct TensorBody {
  Owners owners;
  DType dtype;
  bool contiguous;
  uint64_t id;
  void* data;  // null in a placeholder
  Storage* storage;
  int64_t size;
  Shape shape;
  Strides strides;
};

/// Gives up one owner's share of `body`.
void release(TensorBody* body) noexcept;

}  // namespace detail

/// An immutable array of any rank and dtype.
///
/// A tensor is a value: nothing that holds one ever sees it change. Copies and views share their
/// elements, so they are cheap, and any number of threads may read them. A default-constructed
/// tensor is undefined: it stands for an absent argument, and any other use of it is an Error.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const Tensor& other) noexcept : body_(other.body_) {
    if (body_ != nullptr) body_->owners.add();
  }
  Tensor(Tensor&& other) noexcept : body_(std::exchange(other.body_, nullptr)) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(body_, other.body_);
    return *this;
  }
  ~Tensor() {
    if (body_ != nullptr) detail::release(body_);
  }

  /// A new contiguous tensor, for its maker to fill through `mutable_data` before sharing it.
  static Tensor uninitialized(const Shape& shape, DType dtype = DType::float32);
  /// A tensor over memory that is not reel's, without a copy. reel never writes to it, and the
  /// caller leaves it unchanged while a tensor or tape holds it. `owner`, if any, is kept that
  /// long.
  static Tensor borrow(const void* data, const Shape& shape, const Strides& strides, DType dtype,
                       std::shared_ptr<const void> owner = nullptr);
  /// A tensor with a shape and dtype but no values. Its sizes may be `unknown`.
  static Tensor placeholder(const Spec& spec, std::shared_ptr<const Call> origin = nullptr,
                            int output_index = 0);

  bool defined() const { return body_ != nullptr; }
  bool is_placeholder() const { return body().data == nullptr; }
  DType dtype() const { return body().dtype; }
  Device device() const;
  const Shape& shape() const { return body().shape; }
  /// The size along `axis`; negative counts from the end. Throws ShapeError if there is none.
  int64_t shape(int axis) const { return shape()[normalize_axis(axis, rank())]; }
  const Strides& strides() const { return body().strides; }
  Spec spec() const { return {shape(), dtype()}; }
  int rank() const { return shape().rank(); }
  /// The number of elements.
  int64_t size() const { return body().size; }
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const { return body().contiguous; }
  /// What a tape knows this tensor by. Copies have the same id; every op's result has a new one.
  uint64_t id() const { return body().id; }

  /// The only element, converted to T. Throws ShapeError unless there is exactly one.
  template <Element T>
  T item() const {
    T value;
    copy_item_to(&value, dtype_of<T>);
    return value;
  }
  /// All elements in row-major order, converted to T.
  template <Element T>
  std::vector<T> to_vector() const {
    require_values();
    if constexpr (std::is_same_v<T, bool>) {
      const auto flags = std::make_unique<bool[]>(size());
      copy_to(flags.get(), DType::bool_);
      return std::vector<bool>(flags.get(), flags.get() + size());
    } else {
      std::vector<T> values(size());
      copy_to(values.data(), dtype_of<T>);
      return values;
    }
  }
  /// Writes all elements to `destination` in row-major order, converted to `dtype`.
  void copy_to(void* destination, DType dtype) const;

  /// The first element; `strides` leads to the others. Throws unless T is the tensor's dtype.
  template <Element T>
  const T* data() const {
    if (dtype() != dtype_of<T>) refuse_dtype(dtype_of<T>);
    return static_cast<const T*>(raw_data());
  }
  const void* raw_data() const {
    require_values();
    return body_->data;
  }
  /// For filling a tensor from `uninitialized`. Throws if anything else could see the change.
  template <Element T>
  T* mutable_data() {
    if (dtype() != dtype_of<T>) refuse_dtype(dtype_of<T>);
    return static_cast<T*>(mutable_raw_data());
  }
  void* mutable_raw_data();
  /// Whether nothing else, be it a copy, a view or a user's buffer, shares the elements.
  bool is_sole_owner() const;

  /// Another layout over the same elements, starting `offset` elements from this one's first. The
  /// caller keeps it within them. No tape records this; the ops `reshape` and `slice` are built on
  /// it.
  Tensor view(const Shape& shape, const Strides& strides, int64_t offset = 0) const;
  /// The same elements under a new id, so that no gradient flows back through the result.
  Tensor detached() const;

  /// NumPy's basic indexing, as a differentiable view: `x(0, Slice{1, -1}, newaxis, ellipsis)`.
  /// Defined with the slicing ops.
  template <class... Indices>
  Tensor operator()(const Indices&... indices) const;

  /// The call that made this placeholder, or null; and which of that call's outputs this is.
  std::shared_ptr<const Call> origin() const;
  int output_index() const;

 private:
  explicit Tensor(detail::TensorBody* body) : body_(body) {}
  const detail::TensorBody& body() const {
    if (body_ == nullptr) refuse_undefined();
    return *body_;
  }
  void require_values() const {
    if (is_placeholder()) refuse_placeholder();
  }
  void copy_item_to(void* destination, DType dtype) const;
  [[noreturn]] static void refuse_undefined();
  [[noreturn]] void refuse_placeholder() const;
  [[noreturn]] void refuse_dtype(DType wanted) const;

  detail::TensorBody* body_ = nullptr;
};

using Tensors = std::vector<Tensor>;

/// The values as NumPy prints them; beyond 1000 elements, only the edges.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace reel
