#pragma once

#include <reel/autograd/check.hpp>
#include <reel/autograd/custom.hpp>
#include <reel/autograd/functional.hpp>
#include <reel/autograd/graph.hpp>
#include <reel/autograd/tape.hpp>
#include <reel/ops.hpp>
