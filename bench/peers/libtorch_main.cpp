#include <ATen/Parallel.h>
#include <malloc.h>

#include <climits>

#include "../harness.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  // libtorch has no pool for CPU tensors. Without these, it would spend its time in page faults.
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  mallopt(M_MMAP_MAX, 0);
  return run(argc, argv,
             {training_kinds(), operation_kinds(), sweep_kinds(), layer_sweep_kinds(), loss_kinds(),
              metric_kinds(), optimizer_kinds()},
             at::set_num_threads);
}
