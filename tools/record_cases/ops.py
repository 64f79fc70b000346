"""Cases of the kind "op"."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import keras

from . import op_calls
from .case import Case
from .derivatives import outputs_and_gradients
from .sampler import Sampler

_ops = keras.ops


def _over_list(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *tensors, **attrs: op(list(tensors), **attrs)


def _softmax_entropy(labels: Any, logits: Any, axis: int = -1) -> Any:
    return _ops.categorical_crossentropy(labels, logits, from_logits=True, axis=axis)


def _sparse_entropy(labels: Any, logits: Any, axis: int = -1) -> Any:
    last = _ops.moveaxis(logits, axis, -1)
    return _ops.sparse_categorical_crossentropy(labels, last, from_logits=True)


#: The ops that keras.ops lacks, or calls in another way.
_SPECIAL: dict[str, Callable[..., Any]] = {
    "add_n": lambda *tensors: _ops.sum(_ops.stack(tensors), axis=0),
    # JAX 0.10's own arctan is wrong on the CPU for 64 elements or more.
    "arctan": lambda x: _ops.arctan2(x, 1.0),
    "concatenate": _over_list(_ops.concatenate),
    "einsum": lambda *tensors, subscripts: _ops.einsum(subscripts, *tensors),
    "erfc": jax.scipy.special.erfc,
    "l2_loss": lambda x: 0.5 * _ops.sum(_ops.square(x)),
    "sigmoid_cross_entropy_with_logits": lambda labels, logits: _ops.binary_crossentropy(
        labels, logits, from_logits=True
    ),
    "softmax_cross_entropy_with_logits": _softmax_entropy,
    "sparse_softmax_cross_entropy_with_logits": _sparse_entropy,
    "stack": _over_list(_ops.stack),
}


def _case(draw: Sampler, call: op_calls.Call) -> Case:
    op = _SPECIAL.get(call.name) or getattr(_ops, call.name)
    results = outputs_and_gradients(draw, lambda *xs: op(*xs, **call.attrs), call.inputs)
    return Case(call.name, {"inputs": call.inputs, "attrs": call.attrs} | results)


def cases(draw: Sampler) -> Iterator[Case]:
    for group in op_calls.GROUPS:
        for call in group(draw):
            yield _case(draw, call)
