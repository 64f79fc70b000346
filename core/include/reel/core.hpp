#pragma once

#include <reel/core/call.hpp>
#include <reel/core/error.hpp>
#include <reel/core/generator.hpp>
#include <reel/core/isa.hpp>
#include <reel/core/memory.hpp>
#include <reel/core/no_recording.hpp>
#include <reel/core/options.hpp>
#include <reel/core/tensor.hpp>
#include <reel/core/threads.hpp>
#include <reel/core/variable.hpp>
