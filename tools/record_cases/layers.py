"""Cases of the kind "layer"."""

from collections.abc import Iterator
from typing import Any

import keras

from .case import Array, Case, Options
from .derivatives import outputs_and_gradients
from .modules import create, draw_weights, module
from .sampler import Sampler

_MERGING = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate")
_TAKE_A_LIST = (*_MERGING, "Dot", "Attention", "AdditiveAttention")


class _Use:
    """A layer, its options, and one call of it."""

    def __init__(self, name: str, /, *inputs: Array, **config: Any) -> None:
        self.name = name
        self.inputs = inputs
        self.training: bool = config.pop("training", False)
        self.call: Options = config.pop("call", {})
        self.config = config


def _case(draw: Sampler, use: _Use) -> Case:
    layer = create(keras.layers, use.name, use.config)

    def run(inputs: tuple[Any, ...]) -> Any:
        arguments = [list(inputs)] if use.name in _TAKE_A_LIST else inputs
        return layer(*arguments, training=use.training, **use.call)

    def run_with_weights(*tensors: Any) -> Any:
        inputs, values = tensors[: len(use.inputs)], tensors[len(use.inputs) :]
        with keras.StatelessScope(list(zip(layer.trainable_weights, values, strict=True))):
            return run(inputs)

    run(use.inputs)
    fields = {
        "config": use.config,
        "call": use.call,
        "training": use.training,
        "weights": draw_weights(draw, layer),
        "inputs": use.inputs,
    }
    sources = [*use.inputs, *(weight.numpy() for weight in layer.trainable_weights)]
    fields |= outputs_and_gradients(draw, run_with_weights, sources)
    if use.training:
        run(use.inputs)
        fields["weights_after"] = layer.get_weights()
    return Case(use.name, fields)


def _spatial(draw: Sampler, rank: int) -> Array:
    """A batch of series, images or volumes, with no ties."""
    shapes = {1: (2, draw.size() + 2, 2), 2: (1, draw.size() + 1, 4, 2), 3: (1, 3, 4, 3, 1)}
    return draw.distinct(shapes[rank])


def _dense(draw: Sampler) -> Iterator[_Use]:
    rows = draw.real(draw.shape(2))
    series = draw.real((2, *draw.shape(2)))
    for activation in (None, "relu", "gelu", "tanh", "sigmoid", "silu", "softmax", "elu"):
        yield _Use("Dense", rows, units=draw.size(), activation=activation)
    yield _Use("Dense", series, units=2, use_bias=False)
    yield _Use(
        "EinsumDense", series, equation="abc,cde->abde", output_shape=(None, 2, 2), bias_axes="e"
    )
    yield _Use("Embedding", draw.integers(0, 6, draw.shape(2)), input_dim=6, output_dim=2)


def _elementwise_and_shapes(draw: Sampler) -> Iterator[_Use]:
    shape = (2, *draw.shape(2))
    configs: dict[str, list[Options]] = {
        "Identity": [{}],
        "Activation": [{"activation": "hard_silu"}],
        "ReLU": [{}, {"max_value": 1.2005, "negative_slope": 0.1, "threshold": 0.3005}],
        "LeakyReLU": [{}],
        "PReLU": [{}, {"shared_axes": [1]}],
        "ELU": [{"alpha": 0.4}],
        "Softmax": [{}, {"axis": 1}],
        "Dropout": [{"rate": 0.3}],
        "Rescaling": [{"scale": 0.5, "offset": 2.0}],
        "Flatten": [{}],
        "Reshape": [{"target_shape": (1, -1)}],
        "Permute": [{"dims": (2, 1)}],
    }
    for name, variants in configs.items():
        for config in variants:
            yield _Use(name, draw.real(shape), **config)
    yield _Use("RepeatVector", draw.real(shape[1:]), n=2)
    for name in _MERGING:
        yield _Use(name, draw.real(shape[1:]), draw.real(shape[1:]))
    yield _Use("Average", *(draw.real(shape[1:]) for _ in range(3)))
    yield _Use("Concatenate", draw.real(shape), draw.real((2, 1, shape[2])), axis=1)
    yield _Use("Dot", draw.real(shape), draw.real(shape), axes=2)
    yield _Use("Dot", draw.real(shape[1:]), draw.real(shape[1:]), axes=-1, normalize=True)


def _windows(draw: Sampler) -> Iterator[_Use]:
    plain = {"kernel_size": 3, "activation": "relu"}
    strided = {"kernel_size": 2, "strides": 2, "padding": "same", "use_bias": False}
    for rank in (1, 2, 3):
        for config in (plain, strided) if rank < 3 else (strided,):
            yield _Use(f"Conv{rank}D", _spatial(draw, rank), filters=2, **config)
            yield _Use(f"Conv{rank}DTranspose", _spatial(draw, rank), filters=1, **config)
            if rank < 3:
                yield _Use(f"SeparableConv{rank}D", _spatial(draw, rank), filters=3, **config)
                yield _Use(
                    f"DepthwiseConv{rank}D", _spatial(draw, rank), depth_multiplier=2, **config
                )
        for kind in ("Max", "Average"):
            yield _Use(f"{kind}Pooling{rank}D", _spatial(draw, rank), pool_size=2, padding="same")
            yield _Use(f"Global{kind}Pooling{rank}D", _spatial(draw, rank), keepdims=rank == 1)
        yield _Use(f"Cropping{rank}D", _spatial(draw, rank), cropping=1)
    series, image = _spatial(draw, 1), _spatial(draw, 2)
    yield _Use("Conv1D", series, filters=2, kernel_size=2, padding="causal", dilation_rate=3)
    yield _Use("Conv2D", image, filters=4, kernel_size=(1, 3), groups=2)
    yield _Use("MaxPooling2D", image, pool_size=(3, 2), strides=1)
    yield _Use("ZeroPadding1D", series, padding=(2, 0))
    yield _Use("ZeroPadding2D", image, padding=((0, 1), (1, 0)))
    yield _Use("UpSampling1D", series, size=3)
    yield _Use("UpSampling2D", image, size=(1, 2))
    yield _Use("UpSampling2D", image, size=2, interpolation="bilinear")


def _normalizations(draw: Sampler) -> Iterator[_Use]:
    configs: dict[str, list[Options]] = {
        "BatchNormalization": [
            {},
            {"training": True},
            {"training": True, "axis": 1, "momentum": 0.6, "scale": False},
            {"training": True, "trainable": False},
        ],
        "LayerNormalization": [{}, {"axis": [1, 2], "epsilon": 0.1}, {"center": False}],
        "GroupNormalization": [{"groups": 2}, {"groups": -1, "scale": False}],
        "RMSNormalization": [{}],
        "UnitNormalization": [{}, {"axis": 1}],
    }
    for name, variants in configs.items():
        for config in variants:
            yield _Use(name, draw.wide((2, draw.size(), 4)), **config)
    yield _Use("BatchNormalization", _spatial(draw, 2), training=True)


def _sequences(draw: Sampler) -> Iterator[_Use]:
    steps, width = draw.shape(2)

    def series(length: int = steps) -> Array:
        return draw.real((2, length, width))

    everything = {"return_sequences": True, "return_state": True}
    for name in ("SimpleRNN", "GRU", "LSTM"):
        yield _Use(name, series(), units=3)
        yield _Use(name, series(), units=2, **everything)
        yield _Use(
            name, series(), units=2, go_backwards=True, use_bias=False, activation="softsign"
        )
    yield _Use("GRU", series(), units=2, reset_after=False)
    yield _Use("LSTM", series(), units=2, recurrent_activation="hard_sigmoid")
    recurrent = module("GRU", units=2, return_sequences=True)
    yield _Use("Bidirectional", series(), layer=recurrent, merge_mode="sum")
    yield _Use("TimeDistributed", series(), layer=module("Dense", units=2))

    heads = {"num_heads": 2, "key_dim": 3}
    causal = {"use_causal_mask": True}
    yield _Use("MultiHeadAttention", series(), series(2), **heads)
    yield _Use("MultiHeadAttention", series(), series(), call=causal, use_bias=False, **heads)
    yield _Use("Attention", series(), series(2), use_scale=True)
    yield _Use("AdditiveAttention", series(), series(), call=causal)


def cases(draw: Sampler) -> Iterator[Case]:
    for group in (_dense, _elementwise_and_shapes, _windows, _normalizations, _sequences):
        for use in group(draw):
            yield _case(draw, use)
