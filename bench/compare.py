"""Times reel and its peers in turn on each workload, and prints the ratios as Markdown tables.

A suite is a file in suites/ with one workload a line, then optionally the ratio that it must
reach. There and here, {a|b} stands for each of a and b; `$name = text` defines a shorthand.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

HERE = Path(__file__).parent
JAX_KINDS = ("mlp:", "cnn:", "resnet:", "lstm:", "gru:", "gpt:")


@dataclass
class Row:
    workload: str
    target: float = 1
    # The best microseconds of each side, by its number of threads.
    times: dict[str, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))

    def best(self, side: str) -> float:
        return min(self.times[side].values(), default=math.inf)

    def ratio(self) -> float:
        return min(self.best("libtorch"), self.best("jax")) / self.best("reel")


def expand(pattern: str) -> list[str]:
    group = re.search(r"\{(.*?)\}", pattern)
    if group is None:
        return [pattern]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [each for word in group[1].split("|") for each in expand(before + word + after)]


def read_suite(name: str) -> list[Row]:
    path = HERE / "suites" / f"{name}.txt"
    if not path.is_file():
        known = ", ".join(sorted(suite.stem for suite in path.parent.glob("*.txt")))
        sys.exit(f"{name} is neither a workload (kind:sizes) nor one of the suites: {known}")
    shorthands: dict[str, str] = {}
    rows = []
    for line in path.read_text().splitlines():
        match line.partition("#")[0].split():
            case [key, "=", text]:
                shorthands[key.removeprefix("$")] = Template(text).substitute(shorthands)
            case [pattern, *target]:
                workloads = expand(Template(pattern).substitute(shorthands))
                rows += [Row(workload, float(target[0]) if target else 1) for workload in workloads]
    return rows


def time_side(side: str, threads: int, rows: list[Row], options: argparse.Namespace) -> None:
    cores = sorted(os.sched_getaffinity(0))
    if side == "jax":
        # JAX has no setting for this: it starts a thread for each core that it may use.
        command, cores = [options.jax, str(HERE / "peers" / "jax_training.py")], cores[:threads]
        rows = [row for row in rows if options.jax and row.workload.startswith(JAX_KINDS)]
    else:
        command = [getattr(options, side), "--threads", str(threads), *["--quick"] * options.quick]
    if not rows:
        return
    output = subprocess.run(
        [*command, *(row.workload for row in rows)],
        stdout=subprocess.PIPE,
        text=True,
        check=False,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    if output.returncode != 0:
        sys.exit(f"{side} failed")
    for row, line in zip(rows, output.stdout.splitlines(), strict=True):
        times = row.times[side]
        times[threads] = min(times.get(threads, math.inf), float(line.split()[-1]))


def figure(value: float) -> str:
    return "" if math.isinf(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(row: Row) -> None:
    times = [row.best("reel"), *(row.times["reel"].get(count, math.inf) for count in (1, 2))]
    cells = [row.workload, *map(figure, [*times, row.best("libtorch"), row.best("jax")])]
    verdict = f"{row.target:g}" + (" missed" if row.ratio() < row.target else "")
    print("|", " | ".join([*cells, f"{row.ratio():.2f}", verdict]), "|", flush=True)


def compare(title: str, rows: list[Row], options: argparse.Namespace) -> None:
    print(f"\n{title}, in microseconds\n")
    print("| workload | reel | 1 thread | 2 threads | libtorch | JAX | ratio | target |")
    print("| --- |" + " ---: |" * 7)
    # Starting a peer takes longer than a quick timing, so quick ones share a process.
    size = 36 if options.quick else 1
    for group in (rows[start : start + size] for start in range(0, len(rows), size)):
        for threads in ([options.threads] if options.threads else [1, 2]) * options.rounds:
            for side in ("reel", "libtorch", "jax"):
                time_side(side, threads, group, options)
        for row in group:
            if row.ratio() < options.below:
                print_row(row)
    ratios = [row.ratio() for row in rows]
    missed = sum(row.ratio() < row.target for row in rows)
    print(
        f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f};",
        end=" ",
    )
    print(f"{missed} of {len(rows)} below their target")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reel", required=True, help="reel's benchmark program")
    parser.add_argument("--libtorch", required=True, help="libtorch's benchmark program")
    parser.add_argument("--jax", help="a Python that has JAX")
    parser.add_argument("--threads", type=int, help="instead of the better of one and two")
    parser.add_argument("--rounds", type=int, default=1, help="keep each side's best of this many")
    parser.add_argument("--quick", action="store_true", help="time runs of 1 ms instead of 40")
    parser.add_argument("--below", type=float, default=math.inf, help="print only lower ratios")
    parser.add_argument(
        "names", nargs="*", help="workloads and suites; by default the two with targets"
    )
    options = parser.parse_intermixed_args()
    names = options.names or ["training", "operations"]
    if rows := [Row(each) for name in names if ":" in name for each in expand(name)]:
        compare("workloads", rows, options)
    for suite in (name for name in names if ":" not in name):
        compare(suite, read_suite(suite), options)


if __name__ == "__main__":
    main()
