// Logs for TensorBoard.
#pragma once

#include <reel/summary/collector.hpp>
#include <reel/summary/file_writer.hpp>
#include <reel/summary/graph.hpp>
#include <reel/summary/reader.hpp>
#include <reel/summary/summary.hpp>
