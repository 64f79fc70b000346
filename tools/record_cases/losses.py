"""Cases of the kind "loss"."""

from collections.abc import Iterator
from itertools import cycle

import keras
import numpy as np

from .case import Array, Case, Options
from .derivatives import outputs_and_gradients
from .modules import create
from .sampler import Draw, Sampler, short


def _case(
    draw: Sampler,
    name: str,
    config: Options,
    pair: tuple[Array, Array],
    weight: Array | None = None,
) -> Case:
    for_keras = dict(config)
    if name == "Tversky":  # Keras's code exchanges the two, against its own documentation.
        for_keras.update(alpha=config["beta"], beta=config["alpha"])
    loss = create(keras.losses, name, for_keras)
    y_true, y_pred = pair
    results = outputs_and_gradients(draw, lambda y: loss(y_true, y, weight), [y_pred])
    given = {"config": config, "y_true": y_true, "y_pred": y_pred, "sample_weight": weight}
    return Case(name, given | results)


def _per_sample(draw: Sampler) -> Iterator[tuple[str, Options, Draw, Draw]]:
    """The losses that reduce the last axis, each with what it takes for labels and predictions."""
    for name in ("MeanSquaredError", "MeanAbsoluteError", "LogCosh", "CosineSimilarity", "Huber"):
        yield name, {}, draw.real, draw.wide
    yield "Huber", {"delta": 2.5}, draw.real, draw.wide
    for name in ("MeanAbsolutePercentageError", "MeanSquaredLogarithmicError", "Poisson"):
        yield name, {}, draw.positive, draw.positive
    for name in ("Hinge", "SquaredHinge"):
        yield name, {}, draw.sign, draw.real
        yield name, {}, draw.bit, draw.real
    yield "CategoricalHinge", {}, draw.one_hot, draw.distinct
    yield "KLDivergence", {}, draw.distribution, draw.distribution

    smooth = {"label_smoothing": 0.2}
    entropies: list[tuple[str, Draw, Draw, Options]] = [
        ("BinaryCrossentropy", draw.bit, draw.probability, smooth),
        ("BinaryFocalCrossentropy", draw.bit, draw.probability, smooth | {"gamma": 0.7}),
        ("CategoricalCrossentropy", draw.one_hot, draw.distribution, smooth),
        (
            "CategoricalFocalCrossentropy",
            draw.one_hot,
            draw.distribution,
            {"alpha": 0.6, "gamma": 3},
        ),
        ("SparseCategoricalCrossentropy", draw.label, draw.distribution, {"ignore_class": 0}),
    ]
    for name, labels, probabilities, options in entropies:
        yield name, {}, labels, probabilities
        yield name, {"from_logits": True}, labels, draw.real
        yield name, {"from_logits": True} | options, labels, draw.real
    balanced = {"apply_class_balancing": True, "alpha": 0.4}
    yield "BinaryFocalCrossentropy", balanced, draw.bit, draw.probability


def _particular(draw: Sampler) -> Iterator[Case]:
    batch, steps, classes = whole = draw.shape(3)
    flat = (batch, classes)
    logits = {"from_logits": True}
    column = draw.real((batch, 1))
    yield _case(draw, "MeanAbsoluteError", {}, (draw.real((batch,)), column))
    yield _case(draw, "BinaryCrossentropy", logits, (draw.integers(0, 2, (batch,)), column))
    sparse = "SparseCategoricalCrossentropy"
    yield _case(draw, sparse, logits, (draw.label(flat)[:, None], draw.real(flat)))
    across = np.moveaxis(draw.one_hot(whole), -1, 1)
    for name in ("CategoricalCrossentropy", "BinaryCrossentropy"):
        yield _case(draw, name, logits | {"axis": 1}, (across, draw.real(across.shape)))
    yield _case(draw, "CosineSimilarity", {"axis": 1}, (draw.real(whole), draw.real(whole)))
    for q in (0.3, 0.9):
        pair = (draw.label(flat), draw.distribution(flat))
        yield _case(draw, "CategoricalGeneralizedCrossEntropy", {"q": q}, pair)

    overlaps: list[Options] = [{}, {"axis": (1, 2), "reduction": "none"}]
    for config in overlaps:
        pair = (draw.bit(whole), draw.probability(whole))
        yield _case(draw, "Dice", config, pair)
        yield _case(draw, "Tversky", config | {"alpha": 0.8, "beta": 0.35}, pair)

    points = draw.real((8, classes))
    pair = (
        np.tile(np.arange(4, dtype=np.int32), 2),
        short(np.asarray(keras.ops.normalize(points))),
    )
    yield _case(draw, "Circle", {"gamma": 5.0, "margin": 0.3}, pair)
    yield _case(draw, "Circle", {"gamma": 2.0, "remove_diagonal": False}, pair)
    pair = (draw.integers(1, classes, (batch, 2)), draw.real((batch, steps + 2, classes)))
    yield _case(draw, "CTC", {}, pair)
    yield _case(draw, "CTC", {"reduction": "none"}, pair)


def cases(draw: Sampler) -> Iterator[Case]:
    reductions = cycle(["sum", "none", "mean_with_sample_weight", "mean"])
    for name, config, labels, predictions in _per_sample(draw):
        rows = draw.shape(2)
        yield _case(draw, name, config, (labels(rows), predictions(rows)))
        series = (2, *draw.shape(2))
        pair = (labels(series), predictions(series))
        yield _case(draw, name, config, pair, draw.positive(series[:-1]))
        reduced = config | {"reduction": next(reductions)}
        yield _case(draw, name, reduced, (labels(rows), predictions(rows)), draw.positive(rows[:1]))
    yield from _particular(draw)
