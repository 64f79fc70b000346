// The ways in which a job can end. CMakeLists.txt says what each must print.
#include <mpi.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>
#include <reel/mpi.hpp>

#include "training/fixtures.hpp"

using namespace reel;
using namespace reel::testing;

namespace {

bool is_last() { return mpi::world().rank() == mpi::world().size() - 1; }

CompileOptions together(const mpi::Options& options = {}) {
  CompileOptions compile = classifying();
  compile.strategy = mpi::world(options);
  return compile;
}

void train(const Model& model, const std::function<void()>& midway = [] {}) {
  const Points points(32);
  const callbacks::LambdaCallback interrupt({.on_train_batch_begin = [&](int64_t batch) {
    if (batch == 2) midway();
  }});
  model.fit(points.x, points.y, {.batch_size = 8, .verbose = 0, .callbacks = {interrupt}});
}

/// Trains, while `mishap` befalls the last rank midway.
void last_rank_meets(void (*mishap)(), const mpi::Options& options = {}) {
  train(classifier(together(options)), [&] {
    if (is_last()) mishap();
  });
}

[[noreturn]] void refuse() { throw ValueError("bad batch"); }

void chief_throws() {
  train(classifier(together()), [] {
    if (mpi::world().is_chief()) refuse();
  });
}

void uncaught() {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  last_rank_meets([] { throw std::runtime_error("bad batch"); });
}

void carries_on() {
  try {
    last_rank_meets(refuse);
  } catch (const ValueError&) {
    mpi::world().synchronize(line());
  }
}

void other_model() {
  const Model model = Sequential({Input({4}), layers::Dense(is_last() ? 4 : 3)});
  model.compile(together());
  train(model);
}

void backward_throws() {
  const layers::Lambda faulty([](const Tensor& x) {
    return custom_gradient(x, x, [](const Tensor& upstream) {
      if (is_last()) throw ValueError("bad gradient");
      return upstream;
    });
  });
  const Model model = Sequential({layers::Dense(4), faulty, layers::Dense(3)});
  model.compile(together({.bucket_bytes = 1, .overlap = true}));
  train(model);
}

void stuck() {
  mpi::world().barrier();
  if (is_last()) pause();
  mpi::world({.timeout = 2}).barrier();
}

void own_mpi() {
  set_num_threads(num_threads() == 5 ? 6 : 5);
  const int chosen = num_threads();
  MPI_Init(nullptr, nullptr);
  const Replicas world = mpi::world();
  train(classifier(together()));
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  std::cout << (num_threads() == chosen ? "the chosen threads remain\n" : "")
            << error_of([&] { world.barrier(); }) << '\n';
}

void one_rank() {
  const CompileOptions options = together();
  train(classifier(options));
  if (!options.strategy) std::cout << "trained on 1 rank, with no strategy\n";
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::map<std::string, void (*)()> endings{
      {"last_throws", [] { last_rank_meets(refuse); }},
      {"chief_throws", chief_throws},
      {"uncaught", uncaught},
      {"killed", [] { last_rank_meets([] { std::raise(SIGKILL); }); }},
      {"quits", [] { last_rank_meets([] { std::exit(0); }); }},
      {"carries_on", carries_on},
      {"other_model", other_model},
      {"backward_throws", backward_throws},
      {"stuck", stuck},
      {"own_mpi", own_mpi},
      {"one_rank", one_rank}};
  endings.at(argv[1])();
} catch (const Error& error) {
  std::cerr << "error: " + std::string(error.what()) + '\n';
  return 1;
}
