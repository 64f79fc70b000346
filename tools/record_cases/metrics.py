"""Cases of the kind "metric"."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np

from .case import Array, Case, Options
from .modules import create
from .sampler import Draw, Sampler, Shape

#: The metrics that take the same arguments, each with the sets of options to record.
Family = tuple[tuple[Draw, ...], dict[str, list[Options]]]


def _plain(names: str) -> dict[str, list[Options]]:
    return {name: [{}] for name in names.split()}


def _binary(draw: Sampler, classes: int) -> Iterator[Family]:
    cuts = {"thresholds": [0.25, 0.5, 0.8]}
    few = {"num_thresholds": 12}
    yield (draw.bit, draw.probability), {
        "BinaryAccuracy": [{}, {"threshold": 0.7}],
        "BinaryCrossentropy": [{}, {"label_smoothing": 0.2}],
        "BinaryIoU": [{}, {"target_class_ids": [1], "threshold": 0.3}],
        "TruePositives": [{}, cuts],
        "TrueNegatives": [{}],
        "FalsePositives": [cuts],
        "FalseNegatives": [{}],
        "Precision": [{}, cuts, {"top_k": 1}, {"class_id": 2}],
        "Recall": [{}, {"top_k": 2, "class_id": 0}],
        "AUC": [
            {},
            cuts,
            few | {"curve": "PR"},
            few | {"summation_method": "minoring"},
            few | {"curve": "PR", "summation_method": "majoring"},
            {"multi_label": True, "label_weights": list(range(1, classes + 1))},
        ],
        "PrecisionAtRecall": [{"recall": 0.617}],
        "RecallAtPrecision": [few | {"precision": 0.437}],
        "SensitivityAtSpecificity": [{"specificity": 0.437, "class_id": 1}],
        "SpecificityAtSensitivity": [{"sensitivity": 0.617}],
        "F1Score": [{"average": "micro", "threshold": 0.4}],
        "FBetaScore": [{"beta": 0.5, "threshold": 0.6}],
    }  # fmt: skip
    logits = {"from_logits": True}
    yield (draw.bit, draw.real), {
        "AUC": [logits], "BinaryCrossentropy": [logits], "BinaryAccuracy": [{"threshold": 0.0}],
    }  # fmt: skip
    yield (draw.sign, draw.real), _plain("Hinge SquaredHinge")


def _categorical(draw: Sampler, classes: int) -> Iterator[Family]:
    count = {"num_classes": classes}
    yield (draw.one_hot, draw.distribution), {
        **_plain("CategoricalAccuracy CategoricalHinge KLDivergence"),
        "CategoricalCrossentropy": [{}, {"label_smoothing": 0.2}],
        "TopKCategoricalAccuracy": [{"k": 2}],
        "F1Score": [{}, {"average": "weighted"}],
        "FBetaScore": [{"average": "macro", "beta": 3.0}],
        "OneHotIoU": [count | {"target_class_ids": [0, 2]}],
        "OneHotMeanIoU": [count],
    }  # fmt: skip
    yield (draw.label, draw.distinct), {
        "SparseCategoricalAccuracy": [{}],
        "SparseTopKCategoricalAccuracy": [{"k": 2}],
        "SparseCategoricalCrossentropy": [{"from_logits": True}],
        "MeanIoU": [count | {"sparse_y_pred": False}],
    }  # fmt: skip
    yield (draw.label, draw.label), {
        "Accuracy": [{}],
        "IoU": [count | {"target_class_ids": [1]}],
        "MeanIoU": [count, count | {"ignore_class": 0}],
    }  # fmt: skip


def _regression(draw: Sampler) -> Iterator[Family]:
    def value(shape: Shape) -> Array:
        return draw.real(shape[:1])

    yield (value,), _plain("Mean Sum")
    yield (draw.positive, draw.positive), {
        **_plain("MeanSquaredError RootMeanSquaredError MeanAbsoluteError LogCoshError Poisson"),
        **_plain("MeanAbsolutePercentageError MeanSquaredLogarithmicError CosineSimilarity"),
        **_plain("PearsonCorrelation ConcordanceCorrelation"),
        "R2Score": [
            {}, {"class_aggregation": None}, {"class_aggregation": "variance_weighted_average"},
        ],
    }  # fmt: skip


def _case(
    draw: Sampler, name: str, config: Options, batches: list[list[Array]], weighted: bool
) -> Case:
    metric = create(keras.metrics, name, config)
    updates: list[dict[str, Any]] = []
    for inputs in batches:
        # Keras's metrics disagree on the shapes of weights, but all agree on repeated samples.
        copies = draw.integers(1, 4 if weighted else 2, (len(inputs[0]),))
        chosen = np.repeat(np.arange(len(copies)), copies)
        metric.update_state(*(x[chosen] for x in inputs))
        weight = copies.astype(np.float32) if weighted else None
        updates.append({"inputs": inputs, "sample_weight": weight})
    return Case(name, {"config": config, "updates": updates, "result": metric.result()})


def cases(draw: Sampler) -> Iterator[Case]:
    classes = draw.size()
    families = [*_binary(draw, classes), *_categorical(draw, classes), *_regression(draw)]
    for arguments, members in families:
        for name, configs in members.items():
            for config in configs:
                for weighted in (False, True):
                    shapes = [(classes + 5, classes), (draw.size(), classes)]
                    batches = [[argument(shape) for argument in arguments] for shape in shapes]
                    yield _case(draw, name, config, batches, weighted)
