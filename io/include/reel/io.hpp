// Files that Python reads and writes too.
//
// A loader throws FileError, naming the file and the cause, if it is missing, cut off or damaged,
// and allocates only for bytes that are really there. A saver replaces its file atomically.
#pragma once

#include <reel/io/csv.hpp>
#include <reel/io/idx.hpp>
#include <reel/io/npy.hpp>
#include <reel/io/safetensors.hpp>
#include <reel/ops.hpp>
