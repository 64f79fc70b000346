#pragma once

#include <reel/autograd/tape.hpp>
#include <reel/ops.hpp>
