// Datasets, compile and fit, callbacks and checkpoints.
#pragma once

#include <reel/training/dataset.hpp>
#include <reel/training/logs.hpp>
