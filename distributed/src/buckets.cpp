#include "buckets.hpp"

#include <array>
#include <limits>
#include <optional>
#include <reel/internal/fail.hpp>
#include <reel/ops/conversion.hpp>

namespace reel::mpi {

namespace {

constexpr int64_t most_elements = std::numeric_limits<int>::max();

DType held_as(DType dtype, Buckets::Purpose purpose) {
  if (purpose == Buckets::Purpose::copy) return dtype;
  if (dtype == DType::bool_) fail<DTypeError>("mpi: cannot sum bools; cast them to a number first");
  return compute_dtype(dtype);
}

}  // namespace

MPI_Datatype datatype_of(DType dtype) {
  switch (dtype) {
    case DType::bool_:
    case DType::uint8:
      return MPI_UINT8_T;
    case DType::int32:
      return MPI_INT32_T;
    case DType::int64:
      return MPI_INT64_T;
    case DType::float16:
    case DType::bfloat16:
      return MPI_UINT16_T;
    case DType::float32:
      return MPI_FLOAT;
    case DType::float64:
      break;
  }
  return MPI_DOUBLE;
}

int count_of(int64_t elements) {
  if (elements > most_elements)
    fail<ValueError>("mpi: got {} elements, but a message holds at most {}", elements,
                     most_elements);
  return static_cast<int>(elements);
}

Buckets::Buckets(std::vector<Spec> specs, Purpose purpose, int64_t bucket_bytes)
    : specs_(std::move(specs)), places_(specs_.size()) {
  std::vector<DType> dtypes;
  std::array<std::optional<size_t>, std::size(all_dtypes)> open_by_dtype;
  for (size_t i = specs_.size(); i-- > 0;) {
    const DType dtype = held_as(specs_[i].dtype, purpose);
    const int count = count_of(specs_[i].shape.product());
    const int64_t capacity = std::min<int64_t>(bucket_bytes / size_of(dtype), most_elements);
    std::optional<size_t>& open = open_by_dtype[static_cast<size_t>(dtype)];
    if (!open || count > capacity - buckets_[*open].count) {
      open = buckets_.size();
      buckets_.emplace_back();
      dtypes.push_back(dtype);
    }
    Bucket& bucket = buckets_[*open];
    places_[i] = {*open, bucket.count};
    bucket.count += count;
    ++bucket.missing;
  }
  for (size_t i = 0; i < buckets_.size(); ++i)
    buckets_[i].elements = Tensor::uninitialized({buckets_[i].count}, dtypes[i]);
}

void Buckets::put(size_t index, const Tensor& tensor) {
  const Place& place = places_[index];
  Bucket& bucket = buckets_[place.bucket];
  const DType dtype = bucket.elements.dtype();
  tensor.copy_to(static_cast<std::byte*>(bucket.data()) + place.offset * size_of(dtype), dtype);
  --bucket.missing;
}

Tensors Buckets::contents() const {
  Tensors tensors;
  tensors.reserve(specs_.size());
  for (size_t i = 0; i < specs_.size(); ++i) {
    const Shape& shape = specs_[i].shape;
    const Tensor& elements = buckets_[places_[i].bucket].elements;
    tensors.push_back(
        cast(elements.view(shape, contiguous_strides(shape), places_[i].offset), specs_[i].dtype));
  }
  return tensors;
}

}  // namespace reel::mpi
