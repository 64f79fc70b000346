#pragma once

#include <mpi.h>

#include <reel/core/tensor.hpp>
#include <vector>

namespace reel::mpi {

/// What carries elements of `dtype` unchanged. MPI can add them unless they are halves or bools.
MPI_Datatype datatype_of(DType dtype);
/// `elements` as MPI counts them. Throws ValueError if they are too many.
int count_of(int64_t elements);

/// A list of tensors laid end to end in a few buffers, so that they take few messages.
///
/// The layout depends only on the shapes and dtypes, so all ranks find the same. It starts from the
/// last tensor, since that is the order in which a backward pass finishes gradients.
class Buckets {
 public:
  enum class Purpose : uint8_t { copy, sum };

  struct Bucket {
    void* data() { return elements.mutable_raw_data(); }
    MPI_Datatype datatype() const { return datatype_of(elements.dtype()); }

    Tensor elements{};
    int count = 0;
    /// How many of its tensors have yet to be put in.
    int missing = 0;
  };

  /// To be summed, halves are held as float32, and bools are a DTypeError.
  Buckets(std::vector<Spec> specs, Purpose purpose, int64_t bucket_bytes);

  std::vector<Bucket>& all() { return buckets_; }
  void put(size_t index, const Tensor& tensor);
  /// The tensors, as views of the buckets, which must not change afterwards.
  Tensors contents() const;

 private:
  struct Place {
    size_t bucket;
    int64_t offset;
  };

  std::vector<Spec> specs_;
  std::vector<Place> places_;
  std::vector<Bucket> buckets_;
};

}  // namespace reel::mpi
