"""Cases of the kind "optimizer"."""

from collections.abc import Iterator

import keras

from .case import Case, Options
from .modules import create, module
from .sampler import Sampler

STEPS = 7

_BETAS = {"beta_1": 0.7, "beta_2": 0.8}
_DECAY = module("ExponentialDecay", initial_learning_rate=0.2, decay_steps=3, decay_rate=0.5)

#: Each optimizer is recorded with its defaults, and with each of these.
_VARIANTS: dict[str, list[Options]] = {
    "SGD": [
        {"momentum": 0.8},
        {"momentum": 0.8, "nesterov": True},
        {"weight_decay": 0.2},
        {"clipvalue": 0.3},
        {"clipnorm": 1.5},
        {"global_clipnorm": 1.5},
        {"learning_rate": _DECAY},
        {"gradient_accumulation_steps": 3, "momentum": 0.5},
        {"use_ema": True, "ema_momentum": 0.6, "ema_overwrite_frequency": 3},
        {"loss_scale_factor": 8.0},
    ],
    "RMSprop": [{"rho": 0.6, "momentum": 0.7}, {"centered": True, "epsilon": 0.01}],
    "Adam": [
        _BETAS | {"amsgrad": True},
        {"epsilon": 0.05, "weight_decay": 0.1},
        {"gradient_accumulation_steps": 2, "clipnorm": 1.0},
        {"learning_rate": _DECAY},
    ],
    "AdamW": [_BETAS | {"weight_decay": 0.5}],
    "Adamax": [_BETAS],
    "Nadam": [_BETAS],
    "Adadelta": [{"rho": 0.5, "epsilon": 0.01}],
    "Adagrad": [{"initial_accumulator_value": 2.0}],
    "Adafactor": [{"relative_step": False, "beta_2_decay": -0.5, "clip_threshold": 0.7}],
    "Ftrl": [
        {"l1_regularization_strength": 0.5, "l2_regularization_strength": 0.2},
        {"learning_rate_power": -0.3, "l2_shrinkage_regularization_strength": 0.1, "beta": 0.4},
    ],
    "Lamb": [_BETAS | {"weight_decay": 0.1}],
    "Lion": [_BETAS],
}


def cases(draw: Sampler) -> Iterator[Case]:
    for name, variants in _VARIANTS.items():
        for variant in [{}, *variants]:
            config = {"learning_rate": 0.1} | variant
            optimizer = create(keras.optimizers, name, config)
            shapes = [draw.shape(2), draw.shape(1)]
            start = [draw.real(shape) for shape in shapes]
            steps = [[draw.real(shape) for shape in shapes] for _ in range(STEPS)]
            variables = [keras.Variable(value) for value in start]
            for gradients in steps:
                optimizer.apply(list(map(keras.ops.array, gradients)), variables)
            end = [variable.numpy() for variable in variables]
            yield Case(name, {"config": config, "variables": start, "steps": steps, "result": end})
