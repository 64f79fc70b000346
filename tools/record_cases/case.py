"""One case, and its line of JSON."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Options = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str
    fields: dict[str, Any]
    rtol: float = 1e-4
    atol: float = 1e-5


def _number(value: float) -> float | str:
    """Six digits hold every drawn input exactly, and results far within their tolerance."""
    if not math.isfinite(value):
        return str(value)
    short = float(f"{value:.6g}")
    return int(short) if short.is_integer() else short


def _tensor(value: npt.ArrayLike) -> dict[str, Any]:
    array = np.asarray(value)
    elements = array.ravel().tolist()
    if array.dtype.kind == "f":
        elements = [_number(element) for element in elements]
    return {"dtype": array.dtype.name, "shape": array.shape, "data": elements}


def to_lines(kind: str, cases: Iterable[Case]) -> Iterator[str]:
    """Each case is numbered among those of its name, so that a new one renames few others."""
    seen: Counter[str] = Counter()
    for case in cases:
        seen[case.name] += 1
        head = {"id": f"{kind}/{case.name}/{seen[case.name]}", "kind": kind, "name": case.name}
        row = head | {"rtol": case.rtol, "atol": case.atol} | case.fields
        yield json.dumps(row, default=_tensor, separators=(",", ":"), allow_nan=False) + "\n"
