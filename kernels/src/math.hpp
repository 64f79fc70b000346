// The maths functions of vectors, under the ops' names. docs/accuracy.md has each one's error.
//
// No lane's result depends on another lane, so a tail, a view or a split between threads changes
// no bit. xsimd serves where it was measured to be right everywhere.
#pragma once

#include "math/error_function.hpp"
#include "math/exponential.hpp"
#include "math/logarithm.hpp"
#include "math/power.hpp"
#include "math/rounding.hpp"
#include "math/trigonometric.hpp"
