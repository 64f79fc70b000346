"""The training workloads in JAX, each as one compiled step.

usage: jax_training.py WORKLOAD...   Prints the median microseconds of each one that it has.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Weights = list[Any]
Layer = Callable[[Weights, jax.Array], jax.Array]
RANDOM = np.random.default_rng(0)


def normal(*shape: int) -> jax.Array:
    return jnp.asarray(RANDOM.standard_normal(shape), jnp.float32)


class Network:
    """Makes layers as functions of all the weights and an input."""

    def __init__(self) -> None:
        self.weights: Weights = []

    def add(self, initial: jax.Array) -> int:
        self.weights.append(initial)
        return len(self.weights) - 1

    def kernel(self, *shape: int) -> int:
        return self.add(normal(*shape) / math.sqrt(math.prod(shape[:-1])))

    def bias(self, size: int) -> Layer:
        b = self.add(jnp.zeros(size))
        return lambda w, x: x + w[b]

    def dense(self, inputs: int, units: int) -> Layer:
        k = self.kernel(inputs, units)
        return chain(lambda w, x: x @ w[k], self.bias(units))

    def conv(self, channels: int, filters: int, padding: str) -> Layer:
        k = self.kernel(3, 3, channels, filters)
        layout = ("NHWC", "HWIO", "NHWC")
        return lambda w, x: jax.lax.conv_general_dilated(
            x, w[k], (1, 1), padding, dimension_numbers=layout
        )

    def norm(self, width: int, *axes: int) -> Layer:
        scale = self.add(jnp.ones(width))
        return chain(lambda w, x: jax.nn.standardize(x, axes) * w[scale], self.bias(width))


def chain(*layers: Layer) -> Layer:
    def run(w: Weights, x: jax.Array) -> jax.Array:
        for layer in layers:
            x = layer(w, x)
        return x

    return run


def residual(*layers: Layer) -> Layer:
    return lambda w, x: x + chain(*layers)(w, x)


def relu(_: Weights, x: jax.Array) -> jax.Array:
    return jax.nn.relu(x)


def max_pool(_: Weights, x: jax.Array) -> jax.Array:
    window = (1, 2, 2, 1)
    pooled: jax.Array = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, window, window, "VALID")
    return pooled


Workload = tuple[Layer, jax.Array]


def mlp(net: Network, batch: int, *widths: int) -> Workload:
    layers = [part for sizes in pairwise(widths) for part in (net.dense(*sizes), relu)]
    return chain(*layers[:-1]), normal(batch, widths[0])


def cnn(net: Network, batch: int, side: int, *channels: int) -> Workload:
    images = normal(batch, side, side, channels[0])
    layers: list[Layer] = []
    for inputs, filters in pairwise(channels):
        layers += [net.conv(inputs, filters, "VALID"), net.bias(filters), relu, max_pool]
        side = (side - 2) // 2
    head = net.dense(side * side * channels[-1], 10)
    return chain(*layers, lambda _, x: x.reshape(batch, -1), head), images


def resnet(net: Network, batch: int, side: int, width: int, blocks: int) -> Workload:
    def unit(channels: int) -> Layer:
        return chain(net.conv(channels, width, "SAME"), net.norm(width, 0, 1, 2))

    body = [chain(residual(unit(width), relu, unit(width)), relu) for _ in range(blocks)]
    model = chain(unit(3), relu, *body, lambda _, x: x.mean((1, 2)), net.dense(width, 10))
    return model, normal(batch, side, side, 3)


def lstm(net: Network, batch: int, steps: int, features: int, units: int) -> Workload:
    project, recurrent = net.dense(features, 4 * units), net.kernel(units, 4 * units)

    def last_state(w: Weights, x: jax.Array) -> jax.Array:
        def advance(state: jax.Array, given: jax.Array) -> tuple[Any, None]:
            h, c = state
            admit, keep, candidate, emit = jnp.split(given + h @ w[recurrent], 4, -1)
            c = jax.nn.sigmoid(keep) * c + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
            return (jax.nn.sigmoid(emit) * jnp.tanh(c), c), None

        start: Any = (jnp.zeros((batch, units)),) * 2
        final, _ = jax.lax.scan(advance, start, project(w, x.swapaxes(0, 1)))
        return jnp.asarray(final[0])

    return chain(last_state, net.dense(units, 10)), normal(batch, steps, features)


def gru(net: Network, batch: int, steps: int, features: int, units: int) -> Workload:
    project, recurrent = net.dense(features, 3 * units), net.dense(units, 3 * units)

    def last_state(w: Weights, x: jax.Array) -> jax.Array:
        def advance(h: jax.Array, given: jax.Array) -> tuple[jax.Array, None]:
            new, old = jnp.split(given, 3, -1), jnp.split(recurrent(w, h), 3, -1)
            keep, reset = jax.nn.sigmoid(new[0] + old[0]), jax.nn.sigmoid(new[1] + old[1])
            return keep * h + (1 - keep) * jnp.tanh(new[2] + reset * old[2]), None

        final, _ = jax.lax.scan(advance, jnp.zeros((batch, units)), project(w, x.swapaxes(0, 1)))
        return jnp.asarray(final)

    return chain(last_state, net.dense(units, 10)), normal(batch, steps, features)


def gpt(
    net: Network, batch: int, steps: int, width: int, heads: int, layers: int, vocabulary: int
) -> Workload:
    def attend(_: Weights, x: jax.Array) -> jax.Array:
        query, key, value = jnp.split(x.reshape(batch, steps, 3 * heads, -1), 3, 2)
        seen = jax.nn.dot_product_attention(query, key, value, is_causal=True)
        return seen.reshape(batch, steps, width)

    def gelu(_: Weights, x: jax.Array) -> jax.Array:
        return jax.nn.gelu(x, approximate=False)

    table, places = net.add(normal(vocabulary, width)), net.add(normal(steps, width))
    body = [
        residual(
            net.norm(width, -1), net.dense(width, up * width), mix, net.dense(down * width, width)
        )
        for _ in range(layers)
        for up, mix, down in ((3, attend, 1), (4, gelu, 4))
    ]
    head = chain(net.norm(width, -1), net.dense(width, vocabulary))
    tokens = jnp.asarray(RANDOM.integers(vocabulary, size=(batch, steps)), jnp.int32)
    return chain(lambda w, x: w[table][x] + w[places], *body, head), tokens


def median_microseconds(model: Layer, weights: Weights, x: jax.Array) -> float:
    def loss(w: Weights, inputs: jax.Array, labels: jax.Array) -> jax.Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(model(w, inputs)), labels, -1).mean()

    def adam(state: Any, inputs: jax.Array, labels: jax.Array) -> Any:
        w, first, second, count = state
        gradients = jax.grad(loss)(w, inputs, labels)
        first = [m + 0.1 * (g - m) for m, g in zip(first, gradients, strict=True)]
        second = [v + 0.001 * (g * g - v) for v, g in zip(second, gradients, strict=True)]
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        moments = zip(w, first, second, strict=True)
        return (
            [p - rate * m / (jnp.sqrt(v) + 1e-7) for p, m, v in moments],
            first,
            second,
            count + 1,
        )

    step = jax.jit(adam, donate_argnums=0)
    labels = normal(*jax.eval_shape(model, weights, x).shape).argmax(-1, keepdims=True)
    state = (weights, *([jnp.zeros_like(w) for w in weights] for _ in range(2)), jnp.float32(1))

    def timed(repeats: int) -> float:
        nonlocal state
        start = time.perf_counter()
        for _ in range(repeats):
            state = step(state, x, labels)
        jax.block_until_ready(state)
        return (time.perf_counter() - start) * 1e6 / repeats

    timed(3)
    repeats = max(1, int(40_000 / timed(3)))
    return statistics.median(timed(repeats) for _ in range(9))


def main() -> None:
    builders: list[Callable[..., Workload]] = [mlp, cnn, resnet, lstm, gru, gpt]
    kinds = {builder.__name__: builder for builder in builders}
    for workload in sys.argv[1:]:
        kind, _, sizes = workload.partition(":")
        if kind in kinds:
            net = Network()
            model, x = kinds[kind](net, *map(int, sizes.split(",")))
            print(workload, f"{median_microseconds(model, net.weights, x):.3f}", flush=True)


if __name__ == "__main__":
    main()
