#include "job.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <reel/core/generator.hpp>
#include <reel/internal/fail.hpp>
#include <thread>
#include <vector>

#include "cores.hpp"

namespace reel::mpi {

namespace {

using namespace std::chrono_literals;
using Act = Intent::Act;

/// No intent has this fingerprint.
constexpr uint64_t disagreement = 0;

struct Answer {
  uint64_t fingerprint;
  double sum;
};

void combine(void* incoming, void* totals, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    const Answer& other = static_cast<Answer*>(incoming)[i];
    Answer& total = static_cast<Answer*>(totals)[i];
    if (total.fingerprint != other.fingerprint) total.fingerprint = disagreement;
    total.sum += other.sum;
  }
}

std::string_view doing(Act act) {
  constexpr std::string_view words[] = {"broadcasting", "summing", "gathering", "summing gradients",
                                        "leaving"};
  return words[static_cast<int>(act)];
}

/// Why the job cannot go on, given each rank's intent.
std::string describe_disagreement(const std::vector<Intent>& intents) {
  const Intent& first = intents[0];
  const auto other = std::ranges::find_if(
      intents, [&](const Intent& intent) { return intent.fingerprint != first.fingerprint; });
  const auto rank = other - intents.begin();
  if (first.act == Act::leave || other->act == Act::leave) {
    const bool first_left = first.act == Act::leave;
    return fmt::format("rank {} exited while rank {} was still at work", first_left ? 0 : rank,
                       first_left ? rank : 0);
  }
  return fmt::format(
      "the ranks are out of step: rank 0 is {} while rank {} is {}{}. Either one of them caught an "
      "exception and went on, or their models, data or calls differ",
      doing(first.act), rank, doing(other->act), first.act == other->act ? " other tensors" : "");
}

bool has_stopped() {
  int stopped = 0;
  MPI_Finalized(&stopped);
  return stopped != 0;
}

void start_unless_started() {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) return;
  int thread_support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_support);
  // A forked child inherits the handler, but is no part of the job.
  static const pid_t member = getpid();
  std::atexit([] {
    if (getpid() == member && !has_stopped()) MPI_Finalize();
  });
}

/// A copy of MPI_COMM_WORLD, in which nothing meets the program's own messages.
MPI_Comm private_world() {
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &world);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
  return world;
}

}  // namespace

Intent::Intent(Act intended) : act(intended) { involve(static_cast<uint64_t>(act)); }

void Intent::involve(uint64_t detail) {
  fingerprint = random::Generator{fingerprint, detail}.bits() | 1;
}

void Intent::involve(const Spec& tensor) {
  involve(static_cast<uint64_t>(tensor.shape.rank()) << 8 | static_cast<uint64_t>(tensor.dtype));
  for (const int64_t size : tensor.shape) involve(size);
}

const Job& Job::current() {
  if (has_stopped()) fail("mpi: MPI_Finalize has been called, so nothing more can be exchanged");
  static Job job;
  return job;
}

Job::Job() {
  start_unless_started();
  channel_ = private_world();
  background_ = private_world();
  MPI_Comm_rank(channel_, &rank_);
  MPI_Comm_size(channel_, &size_);
  MPI_Type_contiguous(sizeof(Answer), MPI_BYTE, &answer_type_);
  MPI_Type_commit(&answer_type_);
  MPI_Op_create(combine, /*commute=*/1, &combine_answers_);

  MPI_Bcast(&random::default_generator(), sizeof(random::Generator), MPI_BYTE, 0, channel_);
  try {
    share_cores(channel_);
  } catch (const Error& error) {
    end(error.what());
  }
  leave_when_mpi_stops();
}

void Job::leave_when_mpi_stops() {
  // The first thing that MPI_Finalize does, whoever calls it, is to delete this attribute.
  const auto leave = [](MPI_Comm /*self*/, int /*key*/, void* job, void* /*extra*/) {
    std::fflush(nullptr);
    // Another rank may have long work of its own to finish.
    static_cast<const Job*>(job)->roll_call(Intent(Act::leave), HUGE_VAL);
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, this);
}

double Job::roll_call(const Intent& intent, double timeout, double part) const {
  const Answer own{intent.fingerprint, part};
  Answer all{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&own, &all, 1, answer_type_, combine_answers_, channel_, &request);
  wait({&request, 1}, timeout);
  if (all.fingerprint == disagreement) end_in_disagreement(intent);
  return all.sum;
}

void Job::wait(std::span<MPI_Request> requests, double timeout) const {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) return;
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (waited.count() > timeout) {
      end(fmt::format("rank {} has waited {} s for the others; mpi::Options::timeout allows more",
                      rank_, timeout));
    }
    // Until then it spins, or yields if MPI knows that the ranks outnumber the cores.
    if (waited > 100ms) std::this_thread::sleep_for(100us);
  }
}

void Job::end(std::string_view reason) {
  fmt::print(stderr, "reel::mpi: ending the job: {}\n", reason);
  std::fflush(nullptr);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

void Job::end_in_disagreement(const Intent& own) const {
  std::fflush(nullptr);
  std::vector<Intent> intents(size_, own);
  MPI_Gather(&own, sizeof own, MPI_BYTE, intents.data(), sizeof own, MPI_BYTE, 0, channel_);
  if (rank_ == 0) end(describe_disagreement(intents));
  // Rank 0 never comes, but stops this rank once it has printed.
  MPI_Barrier(channel_);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace reel::mpi
