"""Cases of the kind "compiled_loss"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import keras

from .case import Array, Case, Options
from .derivatives import outputs_and_gradients
from .modules import create, module
from .sampler import Draw, Sampler


@dataclass(frozen=True)
class _Head:
    name: str
    loss: Options
    weight: float
    labels: Draw


def _as_keras(values: Sequence[Any] | None) -> Any:
    """Keras wants a model's only output bare."""
    if values is None:
        return None
    return values[0] if len(values) == 1 else tuple(values)


def _model(heads: Sequence[_Head], width: int, penalty: float) -> Any:
    """A model that gives its inputs back, and whose regularizers each add `penalty`."""
    inputs = [keras.Input((width,)) for _ in heads]
    regularizer = keras.regularizers.L1(penalty / width) if penalty else None
    outputs = [
        keras.layers.PReLU("ones", regularizer, name=head.name)(x)
        for head, x in zip(heads, inputs, strict=True)
    ]
    model = keras.Model(_as_keras(inputs), _as_keras(outputs))
    model.compile(
        loss=_as_keras([create(keras.losses, **head.loss) for head in heads]),
        loss_weights=_as_keras([head.weight for head in heads]),
        run_eagerly=True,
    )
    return model


def _call(
    draw: Sampler, model: Any, y_true: list[Array], y_pred: list[Array], weights: list[Array] | None
) -> dict[str, Any]:
    def total(*outputs: Any) -> Any:
        with keras.StatelessScope([(weight, weight.value) for weight in model.weights]):
            return model.compute_loss(None, *map(_as_keras, (y_true, outputs, weights)))

    given = {"y_true": y_true, "y_pred": y_pred, "sample_weights": weights}
    return given | {"regularization": model.losses} | outputs_and_gradients(draw, total, y_pred)


def _case(draw: Sampler, heads: Sequence[_Head], weighted: bool, penalty: float) -> Case:
    width = draw.size()
    model = _model(heads, width, penalty)
    batches = []
    calls = []
    for size in (draw.size() + 2, 2):
        y_true = [head.labels((size, width)) for head in heads]
        y_pred = [draw.real((size, width)) for _ in heads]
        weights = [draw.positive((size,)) for _ in heads] if weighted else None
        batches.append(tuple(_as_keras(part) for part in (y_pred, y_true, weights) if part))
        so_far = (batch for batch in batches)
        running = model.evaluate(so_far, steps=len(batches), verbose=0, return_dict=True)
        calls.append(_call(draw, model, y_true, y_pred, weights) | {"metrics": running})
    described = [{"name": head.name, "loss": head.loss, "weight": head.weight} for head in heads]
    return Case("+".join(head.name for head in heads), {"heads": described, "calls": calls})


def cases(draw: Sampler) -> Iterator[Case]:
    heads = [
        _Head("kind", module("SparseCategoricalCrossentropy", from_logits=True), 0.5, draw.label),
        _Head("tags", module("BinaryCrossentropy", from_logits=True), 1.0, draw.bit),
        _Head("size", module("MeanAbsoluteError"), 3.0, draw.real),
    ]
    for count, weighted, penalty in product((1, 2, 3), (False, True), (0.0, 0.3)):
        yield _case(draw, heads[:count], weighted, penalty)
