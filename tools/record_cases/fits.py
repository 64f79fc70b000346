"""Cases of the kind "fit"."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import keras
import numpy as np

from .case import Array, Case, Options
from .modules import create, draw_weights, module
from .sampler import Sampler

#: Not a whole number of batches, with or without a validation split.
SAMPLES = 19
CLASSES = 3


@dataclass(frozen=True)
class _Run:
    layers: list[Options]
    optimizer: Options
    loss: Options
    metrics: list[Options]
    x: Array
    y: Array
    sample_weight: Array | None = None
    options: Options = field(default_factory=dict)


def _case(draw: Sampler, name: str, run: _Run) -> Case:
    model = keras.Sequential([create(keras.layers, **layer) for layer in run.layers])
    model(run.x)
    weights = draw_weights(draw, model)
    model.compile(
        optimizer=create(keras.optimizers, **run.optimizer),
        loss=create(keras.losses, **run.loss),
        metrics=[create(keras.metrics, **metric) for metric in run.metrics],
    )
    options = {"batch_size": 6, "epochs": 2, "shuffle": False} | run.options
    log = model.fit(run.x, run.y, sample_weight=run.sample_weight, verbose=0, **options)
    results = {
        "history": log.history,
        "weights_after": model.get_weights(),
        "predictions": model(run.x),
    }
    fields = vars(run) | {"options": options, "weights": weights} | results
    return Case(name, fields, rtol=1e-3, atol=1e-4)


def _dense(units: int, activation: str | None = None, **more: object) -> Options:
    return module("Dense", units=units, activation=activation, **more)


def _tabular(draw: Sampler, base: _Run) -> dict[str, _Run]:
    hidden, head = base.layers
    adam = module("Adam", learning_rate=0.02, epsilon=1e-3)
    cosine = module("CosineDecay", initial_learning_rate=0.2, decay_steps=6)
    penalized = _dense(
        3,
        "sigmoid",
        kernel_regularizer=module("L1L2", l1=0.02, l2=0.05),
        bias_regularizer=module("L2", l2=0.1),
        kernel_constraint=module("MaxNorm", max_value=0.7),
    )
    split = {"validation_split": 0.3}
    return {
        "classifier": replace(base, optimizer=adam, options=split),
        "sample_weight": replace(base, sample_weight=draw.positive((SAMPLES,)), options=split),
        "class_weight": replace(base, options={"class_weight": {0: 2.0, 1: 0.25, 2: 1.0}}),
        "schedule": replace(base, optimizer=module("SGD", learning_rate=cosine, clipnorm=0.5)),
        "frozen": replace(base, layers=[_dense(3, "tanh", trainable=False), head]),
        "softmax_head": replace(
            base,
            layers=[hidden, _dense(CLASSES, "softmax")],
            loss=module("CategoricalCrossentropy", label_smoothing=0.1),
            metrics=[module("CategoricalAccuracy"), module("TopKCategoricalAccuracy", k=2)],
            y=draw.one_hot((SAMPLES, CLASSES)),
        ),
        "sigmoid_head": replace(
            base,
            layers=[hidden, _dense(1, "sigmoid")],
            optimizer=module("RMSprop", learning_rate=0.01, epsilon=1e-3),
            loss=module("BinaryCrossentropy"),
            metrics=[module("BinaryAccuracy")],
            y=draw.bit((SAMPLES,)),
        ),
        "regularized": replace(
            base,
            layers=[penalized, _dense(2)],
            loss=module("Huber"),
            metrics=[module("RootMeanSquaredError")],
            y=draw.real((SAMPLES, 2)),
            options=split,
        ),
    }


def _structured(draw: Sampler, base: _Run) -> dict[str, _Run]:
    head = base.layers[-1]
    steps = draw.size() + 1
    lengths = draw.integers(1, steps + 1, (SAMPLES, 1))
    words = np.where(np.arange(steps) < lengths, draw.integers(1, 7, (SAMPLES, steps)), 0)
    embedding = module("Embedding", input_dim=7, output_dim=3, mask_zero=True)
    both_ways = module("Bidirectional", layer=module("LSTM", units=2))
    convnet = [
        module("Conv2D", filters=2, kernel_size=2, use_bias=False),
        module("BatchNormalization", momentum=0.7),
        module("ReLU"),
        module("MaxPooling2D"),
        module("Flatten"),
        head,
    ]
    images = draw.real((SAMPLES, 5, 5, 1))
    return {
        "convnet": replace(base, layers=convnet, x=images, options={"validation_split": 0.3}),
        "masked_lstm": replace(base, layers=[embedding, both_ways, head], x=words),
        "masked_mean": replace(
            base, layers=[embedding, module("GlobalAveragePooling1D"), head], x=words
        ),
        "masked_steps": replace(
            base,
            layers=[embedding, module("GRU", units=2, return_sequences=True), head],
            metrics=[],
            x=words,
            y=draw.integers(0, CLASSES, (SAMPLES, steps)),
        ),
    }


def cases(draw: Sampler) -> Iterator[Case]:
    base = _Run(
        layers=[_dense(draw.size(), "relu"), _dense(CLASSES)],
        optimizer=module("SGD", learning_rate=0.1, momentum=0.5),
        loss=module("SparseCategoricalCrossentropy", from_logits=True),
        metrics=[module("SparseCategoricalAccuracy")],
        x=draw.real((SAMPLES, draw.size())),
        y=draw.integers(0, CLASSES, (SAMPLES,)),
    )
    for name, run in (_tabular(draw, base) | _structured(draw, base)).items():
        yield _case(draw, name, run)
