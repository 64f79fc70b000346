"""Keras's objects, from the {"class_name", "config"} form in which cases give them."""

import math
from types import ModuleType
from typing import Any

import keras

from .case import Array, Options
from .sampler import Sampler

_FAMILY_OF_OPTION = {
    "layer": keras.layers,
    "regularizer": keras.regularizers,
    "constraint": keras.constraints,
    "learning_rate": keras.optimizers.schedules,
}


def module(class_name: str, **config: Any) -> Options:
    return {"class_name": class_name, "config": config}


def create(family: ModuleType, class_name: str, config: Options) -> Any:
    arguments = dict(config)
    for option, value in config.items():
        for ending, inner_family in _FAMILY_OF_OPTION.items():
            if option.endswith(ending) and isinstance(value, dict):
                arguments[option] = create(inner_family, **value)
    return getattr(family, class_name)(**arguments)


def draw_weights(draw: Sampler, layer: Any) -> list[Array]:
    """Replaces the layer's weights, so that no bias is 0 and no scale 1, and returns them."""

    def value_for(weight: Any) -> Array:
        shape = tuple(weight.shape)
        if "variance" in weight.name:
            return draw.positive(shape)
        return draw.real(shape, 1 / math.sqrt(max(math.prod(shape[:-1]), 3)))

    weights = [value_for(weight) for weight in layer.weights]
    layer.set_weights(weights)
    return weights
