#pragma once

#include <reel/layers/activations.hpp>
#include <reel/layers/constraints.hpp>
#include <reel/layers/context.hpp>
#include <reel/layers/dense.hpp>
#include <reel/layers/initializers.hpp>
#include <reel/layers/layer.hpp>
#include <reel/layers/layer_base.hpp>
#include <reel/layers/models.hpp>
#include <reel/layers/noise.hpp>
#include <reel/layers/regularizers.hpp>
#include <reel/layers/tensor_pack.hpp>
