// Keras's losses, as plain functions and as modules. docs/losses.md gives each formula.
#pragma once

#include <reel/losses/functions.hpp>
#include <reel/losses/loss.hpp>
#include <reel/losses/modules.hpp>
