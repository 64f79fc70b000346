"""Derives the approximations of the maths kernels, and prints coefficients.hpp.

usage: python fit_coefficients.py | clang-format > coefficients.hpp      (needs mpmath)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.dps = 90
Real = Any  # mpmath has no types
Function = Callable[[Real], Real]

NODES = 240
ROUNDS = 12


@dataclass(frozen=True)
class Fit:
    """A function to approximate on [low, high] by a polynomial, or by a ratio of two."""

    name: str
    meaning: str
    function: Function
    low: Real
    high: Real
    #: The number of coefficients above the line, and below it after the leading 1.
    float_terms: tuple[int, int]
    double_terms: tuple[int, int]
    #: What turns an error in `function` into a relative error in the kernel's result.
    weight: Function


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.polyval(list(reversed(coefficients)), x)


def solve(fit: Fit, terms: tuple[int, int]) -> tuple[list[Real], list[Real], Real]:
    """Least squares, reweighted by each node's error until that is nearly level (Lawson)."""
    above, below = terms
    # Chebyshev nodes in x / (x + 2), which crowds a long interval towards its start.
    first, last = (x / (x + 2) for x in (mp.mpf(fit.low), mp.mpf(fit.high)))
    angles = [mp.pi * (i + 0.5) / NODES for i in range(NODES)]
    xs = [2 * t / (1 - t) for t in (first + (last - first) * mp.sin(a / 2) ** 2 for a in angles)]
    ys = [fit.function(x) for x in xs]
    weights = [fit.weight(x) for x in xs]
    columns = [[x**k for x in xs] for k in range(above)]
    columns += [[-y * x ** (k + 1) for x, y in zip(xs, ys, strict=True)] for k in range(below)]

    emphasis = [mp.mpf(1)] * NODES
    denominator = [mp.mpf(1)]
    for turn in range(ROUNDS):
        squares = [
            e * (w / evaluate(denominator, x)) ** 2
            for e, w, x in zip(emphasis, weights, xs, strict=True)
        ]
        weighted = [[s * v for s, v in zip(squares, column, strict=True)] for column in columns]
        gram = mp.matrix([[mp.fdot(row, column) for column in columns] for row in weighted])
        found = list(mp.lu_solve(gram, [mp.fdot(row, ys) for row in weighted]))
        numerator, denominator = found[:above], [mp.mpf(1), *found[above:]]
        errors = [
            abs(w * (evaluate(numerator, x) / evaluate(denominator, x) - y))
            for w, x, y in zip(weights, xs, ys, strict=True)
        ]
        if turn >= 3:  # by now the denominator has settled
            largest = max(errors)
            emphasis = [e * error / largest for e, error in zip(emphasis, errors, strict=True)]
    return numerator, denominator, max(errors)


def atanh_series(z: Real, skipped: int) -> Real:
    """2 atanh(s) / s as a series in z = s², less its first terms, over their power of z."""
    return mp.fsum(2 * z**k / (2 * (k + skipped) + 1) for k in range(60))


def scaled_erfc(x: Real) -> Real:
    return mp.exp(x * x) * mp.erfc(x)


def inverse_erf_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def tail_of_inverse_erf(t: Real) -> Real:
    root = 2 / (t + 0.5)
    return inverse_erf_ratio(root * root) / root


HALF_LN2 = mp.ln2 / 2 * 1.001
LARGEST_S2 = (3 - 2 * mp.sqrt(2)) ** 2 * 1.001
QUARTER_PI2 = (mp.pi / 4 * 1.002) ** 2

FITS = [
    Fit("exp", "(eʳ - 1 - r) / r², for |r| ≤ ln(2) / 2",
        lambda r: (mp.expm1(r) - r) / r**2, -HALF_LN2, HALF_LN2, (5, 0), (10, 0),
        lambda r: r * r / mp.expm1(r)),
    Fit("log", "(2 atanh(s) - 2s) / s³, of s², for |s| ≤ 3 - 2√2",
        lambda z: atanh_series(z, 1), 0, LARGEST_S2, (3, 0), (7, 0), lambda z: z / 2),
    Fit("long_log", "(2 atanh(s) - 2s - 2s³/3) / s⁵, of s², for the same s",
        lambda z: atanh_series(z, 2), 0, LARGEST_S2, (3, 0), (7, 0), lambda z: z * z / 2),
    Fit("sin", "(sin(r) - r) / r³, of r², for |r| ≤ π/4",
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, 0, QUARTER_PI2, (3, 0), (6, 0), lambda z: z),
    Fit("cos", "(cos(r) - 1) / r², of r², for the same r",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, QUARTER_PI2, (4, 0), (7, 0), lambda z: z),
    Fit("erf", "(erf(x) - x) / x, of x², for |x| ≤ 1",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 1, (7, 0), (12, 0), lambda _: 1),
    Fit("erfc", "(exp(-x²) / erfc(x) - 1) / x - 1.75, for x from 0 to 28",
        lambda x: (1 / scaled_erfc(x) - 1) / x - 1.75, 0, 28, (5, 4), (11, 10),
        lambda x: x * scaled_erfc(x)),
    Fit("erfinv", "erfinv(x) / x, of w/4 - ¾, for w = -log(1 - x²) from 0 to 6",
        lambda t: inverse_erf_ratio(4 * t + 3), -0.75, 0.75, (11, 0), (24, 0),
        lambda t: 1 / inverse_erf_ratio(4 * t + 3)),
    Fit("erfinv_tail", "The same over √w, of 2/√w - ½, for w from 6 to 37",
        tail_of_inverse_erf, -0.175, 0.32, (6, 5), (13, 11), lambda _: 1),
]  # fmt: skip


def declaration(name: str, single: Sequence[Real], double: Sequence[Real]) -> str:
    def listed(values: Sequence[Real], digits: int) -> str:
        return ", ".join(mp.nstr(value, digits) for value in values)

    return (
        f"inline constexpr Coefficients<{len(single)}, {len(double)}> {name} = "
        f"{{{{{listed(single, 9)}}}, {{{listed(double, 17)}}}}};"
    )


def main() -> None:
    print("// Written by fit_coefficients.py.\n#pragma once\n")
    print('#include "polynomial.hpp"\n\nnamespace reel::kernels::inline REEL_TARGET {\n')
    for fit in FITS:
        single, double = solve(fit, fit.float_terms), solve(fit, fit.double_terms)
        print(f"/// {fit.meaning}.")
        print(f"/// Off by {float(single[2]):.1e} and {float(double[2]):.1e} of the result.")
        print(declaration(f"{fit.name}_terms", single[0], double[0]))
        if fit.float_terms[1] > 0:
            print(declaration(f"{fit.name}_divisor_terms", single[1], double[1]))
        print()
    print("}  // namespace reel::kernels::inline REEL_TARGET")


if __name__ == "__main__":
    main()
