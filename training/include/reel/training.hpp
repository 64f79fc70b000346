// Datasets, compile and fit, callbacks and checkpoints.
#pragma once

#include <reel/training/callbacks.hpp>
#include <reel/training/model.hpp>
