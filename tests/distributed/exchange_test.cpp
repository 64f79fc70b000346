#include <sys/wait.h>
#include <unistd.h>

#include <reel/internal/cores.hpp>

#include "ranks.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

/// Tensors of every layout that `rank` might offer, and of every dtype that can be summed.
Tensors offer_of(int rank) {
  Tensors tensors{tensor(rank + 0.5, DType::float64), zeros({0, 3}),
                  transpose(reshape(cast(arange(6), DType::float32) + rank, {2, 3})),
                  broadcast_to(tensor(rank), {2, 2}), full({50'000}, rank + 1)};
  for (const DType dtype : all_dtypes) {
    if (dtype != DType::bool_) tensors.push_back(cast(arange(5) + rank, dtype));
  }
  return tensors;
}

}  // namespace

TEST_CASE("tensors of any dtype and layout are broadcast and summed, in buckets of any size") {
  for (const int64_t bucket_bytes : {1, 40, 4 << 20}) {
    const std::shared_ptr<Strategy> world = mpi::world({.bucket_bytes = bucket_bytes});
    const Tensors own = offer_of(world->rank());
    CHECK_ALL_SAME(world->broadcast(own), offer_of(0));
    CHECK_SAME(world->broadcast({tensor(world->rank() == 0)})[0], tensor(true));

    Tensors totals = offer_of(0);
    for (int rank = 1; rank < world->size(); ++rank) {
      const Tensors more = offer_of(rank);
      for (size_t i = 0; i < totals.size(); ++i) totals[i] = totals[i] + more[i];
    }
    CHECK_ALL_SAME(world->sum(own), totals);
    CHECK_SAME(world->sum({own[0]})[0], totals[0]);
    CHECK_ALL_SAME(own, offer_of(world->rank()));
    CHECK(world->sum({}).empty());
  }
}

TEST_CASE("sums that round have the same bits on all ranks") {
  const std::shared_ptr<Strategy> world = mpi::world();
  for (const int64_t size : {1, 7, 100'000})
    check_same_on_all_ranks(world->sum({sample({size}, world->rank())}));
  for (int i = 0; i < 20; ++i)
    check_same_on_all_ranks(world->sum({sample({}, 20 * world->rank() + i, DType::float64)}));
}

TEST_CASE("vectors of different lengths are gathered in order") {
  const std::shared_ptr<Strategy> world = mpi::world();
  const Tensors all = world->all_gather(full({world->rank()}, world->rank(), DType::int64));
  REQUIRE(std::ssize(all) == world->size());
  for (int rank = 0; rank < world->size(); ++rank)
    CHECK_SAME(all[rank], full({rank}, rank, DType::int64));
  CHECK(world->all_gather(zeros({0})).back().size() == 0);
}

TEST_CASE("what all ranks get wrong is an error, after which they can go on") {
  const std::shared_ptr<Strategy> world = mpi::world();
  CHECK_ERROR("cannot sum bools", world->sum({tensor(true)}));
  CHECK_ERROR("takes a vector", world->all_gather(zeros({2, 2})));
  CHECK_ERROR("at most 2147483647", world->sum({broadcast_to(tensor(1.0), {1 << 16, 1 << 15})}));
  CHECK_ERROR("bucket_bytes is 0", mpi::world({.bucket_bytes = 0}));
  CHECK_ERROR("timeout is -1", mpi::world({.timeout = -1}));
  CHECK_ERROR("no weights yet", mpi::world().synchronize(layers::Dense(2)));
  CHECK(mpi::world().sum(1) == world->size());
}

TEST_CASE("the ranks divide the host's cores among them") {
  const Replicas world = mpi::world();
  CHECK(num_threads() == std::max(1, usable_cores() / world.size()));
}

TEST_CASE("a forked child that exits does not leave the job") {
  const Replicas world = mpi::world();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(world.sum(1) == world.size());
}
