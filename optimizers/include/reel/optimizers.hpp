#pragma once

#include <reel/optimizers/builtin.hpp>
#include <reel/optimizers/optimizer.hpp>
#include <reel/optimizers/schedules.hpp>
