"""Which ops are recorded, on what inputs and with what attributes."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from .case import Array, Options
from .sampler import Draw, Sampler, Shape


class Call:
    def __init__(self, name: str, /, *inputs: Array, **attrs: Any) -> None:
        self.name = name
        self.inputs = inputs
        self.attrs = attrs


def of_one_number(draw: Sampler) -> Iterator[Call]:
    def integer(shape: Shape) -> Array:
        return draw.integers(-9, 10, shape)

    domains: dict[str, Draw] = {
        "abs negative square sign floor ceil round trunc sin cos arctan arcsinh": draw.wide,
        "exp exp2 expm1 sinh cosh tanh erf erfc": draw.real,
        "relu relu6 leaky_relu elu selu celu gelu silu hard_silu": draw.wide,
        "sigmoid hard_sigmoid log_sigmoid softplus softsign": draw.wide,
        "log log2 log10 log1p sqrt rsqrt reciprocal": draw.positive,
        "arcsin arccos arctanh erfinv tan": draw.between(-0.97, 0.97),
        "arccosh": draw.between(1.1, 9),
        "isnan isinf isfinite stop_gradient zeros_like ones_like": draw.real,
        "abs negative square sign relu": integer,
        "logical_not": draw.flag,
    }
    for names, domain in domains.items():
        for name in names.split():
            yield Call(name, domain(draw.shape(2)))
    yield Call("gelu", draw.wide(draw.shape(2)), approximate=False)
    yield Call("leaky_relu", draw.real(draw.shape(2)), negative_slope=0.01)
    yield Call("elu", draw.real(draw.shape(2)), alpha=0.3)
    yield Call("celu", draw.real(draw.shape(2)), alpha=1.7)
    yield Call("clip", draw.real(draw.shape(2)), x_min=-0.2505, x_max=0.6005)
    yield Call("cast", draw.wide(draw.shape(2)), dtype="int32")
    yield Call("cast", integer(draw.shape(2)), dtype="float32")
    yield Call("cast", integer(draw.shape(2)), dtype="bool")


def of_two_numbers(draw: Sampler) -> Iterator[Call]:
    def odd(shape: Shape) -> Array:
        return 2 * draw.integers(-3, 3, shape) + 1

    comparisons = "equal not_equal less less_equal greater greater_equal"
    domains: dict[str, tuple[Draw, Draw]] = {
        "add subtract multiply maximum minimum logaddexp arctan2": (draw.real, draw.real),
        "divide mod floor_divide": (draw.wide, draw.positive),
        "divide_no_nan": (draw.real, draw.positive),
        "power": (draw.positive, draw.real),
        comparisons + " add subtract multiply minimum mod floor_divide divide": (odd, odd),
        "less greater_equal add multiply": (odd, draw.real),
        "logical_and logical_or logical_xor": (draw.flag, draw.flag),
    }
    for names, (left, right) in domains.items():
        for name in names.split():
            rows, columns = draw.shape(2)
            yield Call(name, left((rows, columns)), right((rows, columns)))
            yield Call(name, left((2, 1, columns)), right((rows, 1)))
    for exponent in (2, 0.5, -1, 1.5):
        yield Call("power", draw.positive(draw.shape(1)), np.array(exponent, np.float32))
    rows, columns = draw.shape(2)
    yield Call("subtract", draw.real(()), draw.real((columns,)))
    yield Call("where", draw.flag((rows, 1)), draw.real((columns,)), draw.real((2, rows, columns)))
    yield Call("add_n", *(draw.real((rows, columns)) for _ in range(4)))


def along_axes(draw: Sampler) -> Iterator[Call]:
    def block(domain: Draw) -> Array:
        return domain((2, *draw.shape(2)))

    reductions: dict[str, Draw] = {
        "sum mean var std logsumexp": draw.real,
        "max min": draw.distinct,
        "prod": draw.between(0.8, 1.2),
        "any all": draw.flag,
    }
    choices: list[Options] = [{}, {"axis": 1}, {"axis": (-1, 0), "keepdims": True}]
    for names, domain in reductions.items():
        for name in names.split():
            for attrs in choices:
                yield Call(name, block(domain), **attrs)
    for axis in (1, -1):
        for name in ("argmax", "argmin", "sort", "argsort", "flip"):
            yield Call(name, block(draw.distinct), axis=axis)
        for name in ("cumsum", "cumprod", "softmax", "log_softmax", "normalize"):
            yield Call(name, block(draw.real), axis=axis)
    for name in ("argmax", "argmin", "cumsum", "flip"):
        yield Call(name, block(draw.distinct))
    yield Call("argmax", block(draw.distinct), axis=0, keepdims=True)
    yield Call("top_k", block(draw.distinct), k=3)
    yield Call("sum", draw.integers(-50, 50, draw.shape(2)), axis=0)
    yield Call("mean", draw.integers(-50, 50, draw.shape(2)), axis=-1)
    yield Call("moments", block(draw.real), axes=(0, 2), keepdims=True)
    yield Call("normalize", block(draw.real), order=1)
    yield Call("norm", draw.real(draw.shape(2)))
    for order in (1, 2, 3):
        yield Call("norm", block(draw.real), ord=order, axis=1, keepdims=order == 2)


def rearrangements(draw: Sampler) -> Iterator[Call]:
    rows, columns = draw.shape(2)
    whole = (2, rows, columns)
    margins = ((1, 0), (0, 2), (2, 1))
    rearranged: list[tuple[str, Options]] = [
        ("reshape", {"newshape": (columns, -1)}),
        ("transpose", {}),
        ("transpose", {"axes": (2, 0, 1)}),
        ("swapaxes", {"axis1": -1, "axis2": 0}),
        ("moveaxis", {"source": (0, 2), "destination": (1, 0)}),
        ("expand_dims", {"axis": 1}),
        ("broadcast_to", {"shape": (2, *whole)}),
        ("slice", {"start_indices": (1, 1, 0), "shape": (1, rows - 1, 2)}),
        ("split", {"indices_or_sections": 2}),
        ("split", {"indices_or_sections": (1, columns - 1), "axis": -1}),
        ("unstack", {"axis": -1}),
        ("tile", {"repeats": (2, 1)}),
        ("repeat", {"repeats": 3, "axis": 0}),
        ("repeat", {"repeats": 2}),
        ("roll", {"shift": -1, "axis": -1}),
        ("roll", {"shift": 5}),
        ("pad", {"pad_width": margins, "constant_values": 1.5}),
        ("pad", {"pad_width": margins, "mode": "reflect"}),
        ("pad", {"pad_width": margins, "mode": "symmetric"}),
        ("tril", {"k": -1}),
        ("triu", {}),
        ("diagonal", {"offset": 1, "axis1": 1, "axis2": 2}),
        ("trace", {"offset": -1, "axis1": 1, "axis2": 2}),
    ]
    for name, attrs in rearranged:
        yield Call(name, draw.real(whole), **attrs)
    yield Call("squeeze", draw.real((1, rows, 1)))
    yield Call("squeeze", draw.real((1, rows, 1)), axis=-1)
    yield Call("diag", draw.real((rows,)), k=1)
    yield Call("diag", draw.real((rows, columns)))
    yield Call("concatenate", draw.real((rows, 1)), draw.real((rows, columns)), axis=-1)
    yield Call("concatenate", *(draw.real((count, columns)) for count in (1, 3, 2)))
    for axis in (0, -1):
        yield Call("stack", draw.real((rows, 2)), draw.real((rows, 2)), axis=axis)
        yield Call("take", draw.real(whole), draw.integers(-2, 2, (2, 2)), axis=axis)
        yield Call("take_along_axis", draw.real(whole), draw.integers(0, 2, whole), axis=axis)
        yield Call("one_hot", draw.integers(-1, 4, (2, rows)), num_classes=4, axis=axis)
    yield Call("take", draw.real(whole), draw.integers(0, 2 * rows * columns, (5,)))
    yield Call("segment_sum", draw.real((7, columns)), draw.integers(0, 4, (7,)), num_segments=5)
    yield Call("scatter", draw.integers(0, 3, (5, 2)), draw.real((5,)), shape=(3, 4))


def products(draw: Sampler) -> Iterator[Call]:
    sizes = dict(zip("ijk", draw.shape(3), strict=True)) | {"b": 2, "h": 3, "1": 1}

    def operands(subscripts: str) -> list[Array]:
        terms = subscripts.split("->")[0].replace("...", "b").split(",")
        return [draw.real(tuple(sizes[letter] for letter in term)) for term in terms]

    for terms in ("ij,jk", "bij,jk", "ij,bjk", "b1ij,hjk", "j,jk", "bij,j", "j,j"):
        yield Call("matmul", *operands(terms))
    yield Call("outer", *operands("i,k"))
    yield Call("tensordot", *operands("bij,jk"), axes=1)
    yield Call("tensordot", *operands("bij,ijk"))
    for subscripts in ("bij,bkj->bik", "...j,jhk->...hk", "ii->", "ij->j", "ij,jk,k->i", "ij,jk"):
        yield Call("einsum", *operands(subscripts), subscripts=subscripts)


def windows(draw: Sampler) -> Iterator[Call]:
    steps: list[Options] = [{}, {"strides": 2}, {"dilation_rate": 2}]
    for rank in (1, 2):
        for padding in ("valid", "same"):
            for step, window in zip(steps, cycle([(3, 2), (2, 3)]), strict=False):
                shape = (3 - rank, draw.size() + 2, *draw.shape(rank - 1), 2)
                kernel = window[:rank]
                attrs = {"strides": 1, "padding": padding} | step
                yield Call("conv", draw.real(shape), draw.real((*kernel, 2, 3)), **attrs)
                yield Call("depthwise_conv", draw.real(shape), draw.real((*kernel, 2, 2)), **attrs)
                yield Call("conv_transpose", draw.real(shape), draw.real((*kernel, 1, 2)), **attrs)
                if "dilation_rate" not in step:
                    yield Call("max_pool", draw.distinct(shape), pool_size=kernel, **attrs)
                    yield Call("average_pool", draw.real(shape), pool_size=kernel, **attrs)
    volume = (1, 3, 4, 3, 2)
    yield Call("conv", draw.real(volume), draw.real((2, 2, 3, 2, 2)), strides=(1, 2, 1))
    yield Call("max_pool", draw.distinct(volume), pool_size=2, strides=1, padding="same")
    yield Call("conv", draw.real((1, 4, 4, 4)), draw.real((3, 3, 2, 4)), padding="same")
    yield Call(
        "conv_transpose", draw.real((2, 3, 2)), draw.real((3, 2, 2)), strides=3, output_padding=1
    )


def attention_and_entropies(draw: Sampler) -> Iterator[Call]:
    steps, width = draw.shape(2)
    choices: list[Options] = [{}, {"is_causal": True}, {"scale": 0.3}]
    for attrs in choices:
        keys = (2, steps if "is_causal" in attrs else steps + 1, 2, width)
        query = draw.real((2, steps, 2, width))
        yield Call("dot_product_attention", query, draw.real(keys), draw.real(keys), **attrs)
    for rank, axis in ((1, -1), (2, -1), (2, 0), (3, 1)):
        shape = draw.shape(rank)
        rest = tuple(size for i, size in enumerate(shape) if i != axis % rank)
        labels = draw.integers(0, shape[axis], rest)
        soft = draw.probability(shape)
        yield Call("softmax_cross_entropy_with_logits", soft, draw.wide(shape), axis=axis)
        yield Call("sparse_softmax_cross_entropy_with_logits", labels, draw.wide(shape), axis=axis)
        yield Call("sigmoid_cross_entropy_with_logits", soft, draw.wide(shape))
        yield Call("l2_loss", draw.real(shape))


GROUPS = (
    of_one_number,
    of_two_numbers,
    along_axes,
    rearrangements,
    products,
    windows,
    attention_and_entropies,
)
