// A model's layers and their connections, to and from Keras's config.json.
#pragma once

#include "order.hpp"

namespace reel::keras {

/// Builds the model that `description` describes, and notes the order of its layers.
Layer read_architecture(const Config& description, LayerOrder& order);

/// A layer that is no model is written as a Functional that calls it once.
Config write_architecture(const Layer& model);

}  // namespace reel::keras
