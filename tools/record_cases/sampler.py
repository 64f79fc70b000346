"""Seeded sizes and values."""

from collections.abc import Callable

import numpy as np

from .case import Array

Shape = tuple[int, ...]
Draw = Callable[[Shape], Array]


def short(values: Array, decimals: int = 3) -> Array:
    """As float32 numbers that take few digits to write."""
    return np.asarray(np.round(values, decimals), np.float32)


class Sampler:
    SMALLEST = 3

    def __init__(self, seed: int, stream: str, largest: int) -> None:
        self._random = np.random.default_rng([seed, *stream.encode()])
        self._largest = largest

    def size(self) -> int:
        return int(self._random.integers(self.SMALLEST, self._largest, endpoint=True))

    def shape(self, rank: int) -> Shape:
        return tuple(self.size() for _ in range(rank))

    def real(self, shape: Shape, spread: float = 1) -> Array:
        """Normal, and never 0, where many functions have a kink."""
        values = short(self._random.normal(0, spread, shape))
        return np.where(values == 0, np.float32(0.001), values)

    def wide(self, shape: Shape) -> Array:
        return self.real(shape, 3)

    def between(self, low: float, high: float) -> Draw:
        return lambda shape: short(np.asarray(self._random.uniform(low, high, shape)))

    def positive(self, shape: Shape) -> Array:
        return self.between(0.25, 2.5)(shape)

    def probability(self, shape: Shape) -> Array:
        """With a last digit of 3, so that none lies on a round threshold."""
        return short(self.between(0.02, 0.98)(shape) + 0.0003, 4)

    def distinct(self, shape: Shape) -> Array:
        """With no ties, for the ops that choose among elements."""
        count = int(np.prod(shape))
        return short((self._random.permutation(count).reshape(shape) - count // 2 + 0.5) / 10)

    def integers(self, low: int, high: int, shape: Shape) -> Array:
        """From `low` up to but not including `high`."""
        return np.asarray(self._random.integers(low, high, shape), np.int32)

    def flag(self, shape: Shape) -> Array:
        return np.asarray(self.integers(0, 2, shape), np.bool_)

    def bit(self, shape: Shape) -> Array:
        return self.flag(shape).astype(np.float32)

    def sign(self, shape: Shape) -> Array:
        return np.where(self.flag(shape), np.float32(1), np.float32(-1))

    def label(self, shape: Shape) -> Array:
        """The class of each row of a tensor of this shape."""
        return self.integers(0, shape[-1], shape[:-1])

    def one_hot(self, shape: Shape) -> Array:
        return np.asarray(self.label(shape)[..., None] == np.arange(shape[-1]), np.float32)

    def distribution(self, shape: Shape) -> Array:
        """Rows that add up to 1."""
        shares = self._random.dirichlet(np.full(shape[-1], 4.0), shape[:-1])
        return short(shares, 5)
