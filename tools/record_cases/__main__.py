"""The command line: python -m tools.record_cases FOLDER."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

from . import compiled_losses, fits, layers, losses, metrics, ops, optimizers, schedules
from .case import Case, to_lines
from .sampler import Sampler

KINDS: dict[str, Callable[[Sampler], Iterator[Case]]] = {
    "op": ops.cases,
    "loss": losses.cases,
    "metric": metrics.cases,
    "optimizer": optimizers.cases,
    "schedule": schedules.cases,
    "layer": layers.cases,
    "compiled_loss": compiled_losses.cases,
    "fit": fits.cases,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.record_cases", description="Record Keras's answers as test cases."
    )
    parser.add_argument("folder", type=Path, help="where to write KIND.jsonl")
    parser.add_argument("--seed", type=int, default=0, help="another gives other sizes and values")
    parser.add_argument("--largest", type=int, default=4, help="the largest size of a drawn axis")
    parser.add_argument("--kind", choices=KINDS, action="append", help="by default, all of them")
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.largest < Sampler.SMALLEST:
        parser.error(f"--seed must be at least 0, and --largest at least {Sampler.SMALLEST}")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for kind in arguments.kind or KINDS:
        lines = list(to_lines(kind, KINDS[kind](Sampler(arguments.seed, kind, arguments.largest))))
        (arguments.folder / f"{kind}.jsonl").write_text("".join(lines), encoding="utf-8")
        print(f"{kind}: {len(lines)} cases")


main()
