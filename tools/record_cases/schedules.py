"""Cases of the kind "schedule"."""

from collections.abc import Iterator

import keras
import numpy as np

from .case import Case, Options
from .modules import create
from .sampler import Sampler


def _configs(period: int) -> Iterator[tuple[str, Options]]:
    rate = {"initial_learning_rate": 0.3}
    decay = rate | {"decay_steps": period}
    for name in ("ExponentialDecay", "InverseTimeDecay"):
        for staircase in (False, True):
            yield name, decay | {"decay_rate": 0.7, "staircase": staircase}
    yield "PolynomialDecay", decay
    yield "PolynomialDecay", decay | {"end_learning_rate": 0.02, "power": 0.5, "cycle": True}
    yield "PiecewiseConstantDecay", {"boundaries": [2, period], "values": [0.3, 0.2, 0.04]}
    yield "CosineDecay", decay
    yield "CosineDecay", decay | {"alpha": 0.2, "warmup_target": 0.9, "warmup_steps": 3}
    restarts = rate | {"first_decay_steps": period}
    yield "CosineDecayRestarts", restarts
    yield "CosineDecayRestarts", restarts | {"t_mul": 1.0, "m_mul": 0.8, "alpha": 0.1}


def cases(draw: Sampler) -> Iterator[Case]:
    period = 2 * draw.size()
    steps = [0, 1, 2, 3, 4, period - 1, period, period + 1, 3 * period + 2, 10 * period + 1]
    for name, config in _configs(period):
        schedule = create(keras.optimizers.schedules, name, config)
        rates = np.array([schedule(step) for step in steps], np.float32)
        yield Case(name, {"config": config, "steps": steps, "result": rates}, rtol=1e-5, atol=0)
