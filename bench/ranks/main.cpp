// Times training workloads on rank 0 alone, and on all the ranks with each batch shared among them.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <reel/core.hpp>
#include <reel/mpi.hpp>

#include "harness.hpp"
#include "training.hpp"

namespace {

using namespace reel;

/// Passes everything on to another strategy, and notes how large the gradients are.
class Weighing final : public Strategy {
 public:
  explicit Weighing(std::shared_ptr<Strategy> inner) : inner_(std::move(inner)) {}

  int rank() const override { return inner_->rank(); }
  int size() const override { return inner_->size(); }
  Tensors broadcast(const Tensors& tensors) override { return inner_->broadcast(tensors); }
  Tensors sum(const Tensors& tensors) override { return inner_->sum(tensors); }
  Tensors all_gather(const Tensor& vector) override { return inner_->all_gather(vector); }
  Tensors gradient(GradientTape& tape, const Tensor& loss, const Variables& weights) override {
    gradient_bytes = 0;
    for (const Variable& weight : weights)
      gradient_bytes += weight.size() * size_of(weight.dtype());
    return inner_->gradient(tape, loss, weights);
  }

  size_t gradient_bytes = 0;

 private:
  std::shared_ptr<Strategy> inner_;
};

/// The median microseconds of `step`, on rank 0, which decides how often the others run it.
double time_together(const Replicas& world, const bench::Step& step, double run_length) {
  if (!world.is_chief()) {
    while (world.any(false)) step();
    return 0;
  }
  const auto lead = [&] {
    world.any(true);
    step();
  };
  const double time = bench::median_microseconds(lead, run_length);
  world.any(false);
  return time;
}

bench::Step set_up(const std::string& workload, std::shared_ptr<Strategy> strategy) {
  bench::training_strategy = std::move(strategy);
  random::seed(0);
  return bench::make_step(bench::training_kinds(), workload);
}

void compare(const Replicas& world, const std::string& workload, double run_length) {
  const auto weighing = std::make_shared<Weighing>(world);
  const bench::Step alone = set_up(workload, nullptr);
  const std::array together{set_up(workload, weighing),
                            set_up(workload, mpi::world({.overlap = true}))};

  // In turns, so that a slow spell of the machine does not fall on one side.
  double one = HUGE_VAL;
  std::array all{HUGE_VAL, HUGE_VAL};
  for (int round = 0; round < 3; ++round) {
    if (world.is_chief()) one = std::min(one, bench::median_microseconds(alone, run_length));
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = std::min(all[i], time_together(world, together[i], run_length));
  }
  if (!world.is_chief()) return;
  fmt::print("| {} | {} | {:.0f} | {:.0f} | {:.2f} | {:.0f} |\n", workload,
             weighing->gradient_bytes, one, all[0], one / all[0], all[1]);
  std::fflush(stdout);
}

}  // namespace

/// Runs `[--threads N] [--quick] WORKLOAD...`. By default each rank has one thread.
int main(int argc, char** argv) {
  const Replicas world = mpi::world();
  if (world.size() == 1) {
    fmt::print(stderr, "start this on two ranks or more\n");
    return 1;
  }
  set_num_threads(1);
  if (world.is_chief()) {
    fmt::print(
        "| workload | gradient bytes | 1 rank, µs | {} ranks, µs | speed-up | with overlap, µs |\n"
        "| --- | ---: | ---: | ---: | ---: | ---: |\n",
        world.size());
  }
  return bench::for_each_workload(argc, argv, set_num_threads,
                                  [&](const std::string& workload, double run_length) {
                                    compare(world, workload, run_length);
                                  });
}
