#pragma once

#include <mpi.h>

#include <cstdint>
#include <reel/core/tensor.hpp>
#include <span>
#include <string_view>

namespace reel::mpi {

/// What a rank is about to do with the others.
struct Intent {
  enum class Act : uint8_t { broadcast, sum, gather, sum_gradients, leave };

  explicit Intent(Act intended);
  /// Adds something that all ranks must agree on.
  void involve(uint64_t detail);
  void involve(const Spec& tensor);

  Act act;
  uint64_t fingerprint = 0;
};

/// This process's part in the MPI job, from the first use until MPI stops.
///
/// MPI hangs, or mixes up data, when ranks make different calls, as they do once one of them has
/// thrown. So each exchange begins with a roll call, the one call that all ranks can always be
/// making, and leaving the job is a roll call too. MPI's own errors end the job by themselves.
class Job {
 public:
  /// Joins on the first call. Throws once MPI has stopped.
  static const Job& current();

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// For the exchange that a roll call has just announced.
  MPI_Comm channel() const { return channel_; }
  /// For exchanges that go on while others are made.
  MPI_Comm background() const { return background_; }

  /// Returns once all ranks have stated the same intent, and ends the job if they differ or take
  /// more than `timeout` seconds. It gives the sum of their `part`s, which travel for free.
  double roll_call(const Intent& intent, double timeout, double part = 0) const;
  /// Waits, asleep once that takes long, and ends the job after `timeout` seconds.
  void wait(std::span<MPI_Request> requests, double timeout) const;
  /// Prints why, and stops every rank.
  [[noreturn]] static void end(std::string_view reason);

 private:
  Job();
  void leave_when_mpi_stops();
  [[noreturn]] void end_in_disagreement(const Intent& own) const;

  int rank_ = 0;
  int size_ = 1;
  MPI_Comm channel_ = MPI_COMM_NULL;
  MPI_Comm background_ = MPI_COMM_NULL;
  MPI_Datatype answer_type_ = MPI_DATATYPE_NULL;
  MPI_Op combine_answers_ = MPI_OP_NULL;
};

}  // namespace reel::mpi
