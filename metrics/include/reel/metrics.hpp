// Keras's running metrics, and the compiled loss that reports through them. See docs/metrics.md.
#pragma once

#include <reel/metrics/compiled_loss.hpp>
#include <reel/metrics/compiled_metrics.hpp>
#include <reel/metrics/confusion.hpp>
#include <reel/metrics/means.hpp>
#include <reel/metrics/metric.hpp>
#include <reel/metrics/per_class.hpp>
