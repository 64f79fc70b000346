// Every rank runs every test. A test compares the ranks with one another, or with one process.
#pragma once

#include <reel/mpi.hpp>

#include "training/fixtures.hpp"

namespace reel::testing {

/// Each rank's `tensor`, flattened.
Tensors from_each_rank(const Tensor& tensor);
void check_same_on_all_ranks(const Tensors& tensors);
void check_differs_between_ranks(const Tensor& tensor);

/// What a training program ends with: its weights, and then its logs.
Tensors outcome_of(const Model& model, const History& history);

/// Checks that `program` gives all ranks the same bits, and to rounding what it gives one process.
/// Each rank has its own seed, of which only rank 0's may matter.
void check_matches_one_process(const std::function<Tensors(const Replicas&)>& program,
                               const mpi::Options& options = {});

/// `options` for training on `replicas`.
CompileOptions on(const Replicas& replicas, CompileOptions options = classifying());

/// A temporary folder of rank 0's that all ranks know.
class SharedFolder {
 public:
  SharedFolder();
  ~SharedFolder() { mpi::world().barrier(); }

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  TemporaryFolder own_;
  std::filesystem::path path_;
};

}  // namespace reel::testing
