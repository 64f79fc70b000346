// All of reel, but for the parts that bring in another library's headers.
#pragma once

#include <reel/autograd.hpp>
#include <reel/core.hpp>
#include <reel/io.hpp>
#include <reel/layers.hpp>
#include <reel/losses.hpp>
#include <reel/metrics.hpp>
#include <reel/ops.hpp>
#include <reel/optimizers.hpp>
#include <reel/summary.hpp>
#include <reel/training.hpp>
