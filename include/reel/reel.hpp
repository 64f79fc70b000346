// All of reel, but for the parts that bring in another library's headers.
#pragma once

#include <reel/autograd.hpp>
#include <reel/core.hpp>
#include <reel/ops.hpp>
#if __has_include(<reel/losses.hpp>)
#include <reel/losses.hpp>
#endif
#if __has_include(<reel/metrics.hpp>)
#include <reel/metrics.hpp>
#endif
#if __has_include(<reel/optimizers.hpp>)
#include <reel/optimizers.hpp>
#endif
#if __has_include(<reel/layers.hpp>)
#include <reel/layers.hpp>
#endif
#if __has_include(<reel/io.hpp>)
#include <reel/io.hpp>
#endif
#if __has_include(<reel/summary.hpp>)
#include <reel/summary.hpp>
#endif
#if __has_include(<reel/training.hpp>)
#include <reel/training.hpp>
#endif
