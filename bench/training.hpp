#pragma once

#include <memory>
#include <reel/training/strategy.hpp>

namespace bench {

/// What the training workloads are compiled with from now on. Null for one process.
inline std::shared_ptr<reel::Strategy> training_strategy;

}  // namespace bench
