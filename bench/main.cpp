#include <reel/core.hpp>

#include "harness.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  reel::random::seed(0);
  return run(argc, argv,
             {training_kinds(), operation_kinds(), sweep_kinds(), layer_sweep_kinds(), loss_kinds(),
              metric_kinds(), optimizer_kinds(), file_kinds()},
             reel::set_num_threads);
}
