"""A function's outputs and gradients, from JAX."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .case import Array
from .sampler import Sampler, short


def _is_float(array: Array) -> bool:
    return array.dtype.kind == "f"


def outputs_and_gradients(
    draw: Sampler, function: Callable[..., Any], inputs: Sequence[Array]
) -> dict[str, Any]:
    """The fields "outputs" and, if floats go in and come out, "cotangents" and "gradients"."""

    def flat(*arguments: Any) -> list[Any]:
        return list(jax.tree.leaves(function(*arguments)))

    results, pull_back = jax.vjp(flat, *map(jnp.asarray, inputs))
    outputs = [np.asarray(result) for result in results]
    if not (any(map(_is_float, inputs)) and any(map(_is_float, outputs))):
        return {"outputs": outputs}

    cotangents = [short(draw.real(y.shape), 1) + 0.25 if _is_float(y) else None for y in outputs]
    gradients = pull_back(
        [
            np.zeros(y.shape, jax.dtypes.float0) if cotangent is None else cotangent
            for y, cotangent in zip(outputs, cotangents, strict=True)
        ]
    )
    return {
        "outputs": outputs,
        "cotangents": cotangents,
        "gradients": [g if _is_float(x) else None for x, g in zip(inputs, gradients, strict=True)],
    }
