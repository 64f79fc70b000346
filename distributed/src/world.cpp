// The Strategy whose ranks are those of the MPI job.
#include <reel/internal/fail.hpp>
#include <reel/mpi.hpp>
#include <reel/ops/creation.hpp>

#include "buckets.hpp"
#include "job.hpp"

namespace reel::mpi {

namespace {

using Act = Intent::Act;
using Bucket = Buckets::Bucket;
using Purpose = Buckets::Purpose;

template <class TensorOrVariable>
std::vector<Spec> specs_of(const std::vector<TensorOrVariable>& tensors) {
  std::vector<Spec> specs;
  specs.reserve(tensors.size());
  for (const auto& tensor : tensors) specs.push_back({tensor.shape(), tensor.dtype()});
  return specs;
}

/// Runs a part of an exchange that the other ranks count on, and so cannot be left by an exception.
template <class Body>
auto without_fail(const Job& job, const Body& body) {
  try {
    return body();
  } catch (const std::exception& error) {
    Job::end(fmt::format("rank {} failed within an exchange: {}", job.rank(), error.what()));
  } catch (...) {
    Job::end(fmt::format("rank {} failed within an exchange", job.rank()));
  }
}

class World final : public Strategy {
 public:
  World(const Job& job, const Options& options)
      : rank_(job.rank()), size_(job.size()), options_(options) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  Tensors broadcast(const Tensors& tensors) override {
    const Job& job = Job::current();
    const std::vector<Spec> specs = specs_of(tensors);
    Buckets buckets(specs, Purpose::copy, options_.bucket_bytes);
    for (size_t i = 0; i < tensors.size() && rank_ == 0; ++i) buckets.put(i, tensors[i]);
    job.roll_call(intent_for(Act::broadcast, specs), options_.timeout);
    for (Bucket& bucket : buckets.all())
      MPI_Bcast(bucket.data(), bucket.count, bucket.datatype(), 0, job.channel());
    return buckets.contents();
  }

  Tensors sum(const Tensors& tensors) override {
    if (tensors.size() != 1 || tensors[0].spec() != Spec{{}, DType::float64})
      return sum_in_buckets(Act::sum, tensors);
    const double total =
        Job::current().roll_call(Intent(Act::sum), options_.timeout, tensors[0].item<double>());
    return {tensor(total, DType::float64)};
  }

  Tensors all_gather(const Tensor& vector) override {
    if (vector.rank() != 1)
      fail<ShapeError>("mpi: all_gather takes a vector, but got shape {}", vector.shape());
    const Job& job = Job::current();
    const DType dtype = vector.dtype();
    const int count = count_of(vector.size());
    Intent intent(Act::gather);
    intent.involve(Spec{{}, dtype});
    const int total =
        count_of(static_cast<int64_t>(job.roll_call(intent, options_.timeout, count)));

    return without_fail(job, [&] {
      std::vector<int> counts(size_);
      MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, job.channel());
      std::vector<int> offsets(size_);
      for (int i = 1; i < size_; ++i) offsets[i] = offsets[i - 1] + counts[i - 1];

      Tensor all = Tensor::uninitialized({total}, dtype);
      auto* bytes = static_cast<std::byte*>(all.mutable_raw_data());
      vector.copy_to(bytes + offsets[rank_] * size_of(dtype), dtype);
      MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, bytes, counts.data(), offsets.data(),
                     datatype_of(dtype), job.channel());
      Tensors vectors;
      for (int i = 0; i < size_; ++i) vectors.push_back(all.view({counts[i]}, {1}, offsets[i]));
      return vectors;
    });
  }

  Tensors gradient(GradientTape& tape, const Tensor& loss, const Variables& weights) override {
    if (options_.overlap) return overlapped_gradient(tape, loss, weights);
    return sum_in_buckets(
        Act::sum_gradients,
        tape.gradient(loss, weights, {.unconnected_gradients = Unconnected::zero}));
  }

 private:
  Intent intent_for(Act act, const std::vector<Spec>& specs) const {
    Intent intent(act);
    intent.involve(options_.bucket_bytes);
    intent.involve(options_.overlap);
    for (const Spec& spec : specs) intent.involve(spec);
    return intent;
  }

  Tensors sum_in_buckets(Act act, const Tensors& tensors) const {
    const Job& job = Job::current();
    const std::vector<Spec> specs = specs_of(tensors);
    Buckets buckets(specs, Purpose::sum, options_.bucket_bytes);
    for (size_t i = 0; i < tensors.size(); ++i) buckets.put(i, tensors[i]);
    job.roll_call(intent_for(act, specs), options_.timeout);
    for (Bucket& bucket : buckets.all()) {
      MPI_Allreduce(MPI_IN_PLACE, bucket.data(), bucket.count, bucket.datatype(), MPI_SUM,
                    job.channel());
    }
    return buckets.contents();
  }

  Tensors overlapped_gradient(GradientTape& tape, const Tensor& loss,
                              const Variables& weights) const {
    const Job& job = Job::current();
    const std::vector<Spec> specs = specs_of(weights);
    Buckets buckets(specs, Purpose::sum, options_.bucket_bytes);
    std::vector<MPI_Request> requests(buckets.all().size(), MPI_REQUEST_NULL);
    size_t sent = 0;
    const auto send_full_buckets = [&](size_t index, const Tensor& gradient) {
      buckets.put(index, gradient);
      // In order, since ranks whose tapes differ may fill them in different orders.
      for (; sent < requests.size() && buckets.all()[sent].missing == 0; ++sent) {
        Bucket& bucket = buckets.all()[sent];
        MPI_Iallreduce(MPI_IN_PLACE, bucket.data(), bucket.count, bucket.datatype(), MPI_SUM,
                       job.background(), &requests[sent]);
      }
      // MPI moves data only while it is being called.
      int done = 0;
      MPI_Testall(static_cast<int>(sent), requests.data(), &done, MPI_STATUSES_IGNORE);
    };

    job.roll_call(intent_for(Act::sum_gradients, specs), options_.timeout);
    without_fail(job, [&] {
      tape.gradient(loss, weights,
                    {.unconnected_gradients = Unconnected::zero, .on_gradient = send_full_buckets});
      job.wait(requests, options_.timeout);
    });
    return buckets.contents();
  }

  int rank_;
  int size_;
  Options options_;
};

}  // namespace

Replicas world(const Options& options) {
  if (options.bucket_bytes <= 0)
    fail<ValueError>("mpi::world: bucket_bytes is {}, but must be positive", options.bucket_bytes);
  if (!(options.timeout > 0))
    fail<ValueError>("mpi::world: timeout is {}, but must be positive", options.timeout);
  const Job& job = Job::current();
  return job.size() > 1 ? Replicas(std::make_shared<World>(job, options)) : Replicas();
}

}  // namespace reel::mpi
