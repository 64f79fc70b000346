"""Times reel and its peers in turn on each workload, and prints the ratios as Markdown tables."""

import argparse
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
JAX_KINDS = {"mlp", "cnn", "resnet", "lstm", "gru", "gpt"}


@dataclass
class Row:
    workload: str
    target: float = 1


def read_suite(name: str) -> list[Row]:
    """A suite has one workload a line, then optionally the ratio that it must reach."""
    path = HERE / "suites" / f"{name}.txt"
    if not path.is_file():
        known = ", ".join(sorted(suite.stem for suite in path.parent.glob("*.txt")))
        sys.exit(f"{name} is neither a workload (kind:sizes) nor one of the suites: {known}")
    lines = (line.partition("#")[0].split() for line in path.read_text().splitlines())
    return [Row(words[0], *map(float, words[1:])) for words in lines if words]


def time_of(command: list[str], cores: list[int]) -> float:
    result = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed on {command[-1]}")
    return float(result.stdout.split()[-1])


def measure(workload: str, options: argparse.Namespace) -> dict[str, list[float]]:
    """Each side's best time over the rounds, for each count of threads."""
    cores = sorted(os.sched_getaffinity(0))
    counts = [options.threads] if options.threads else sorted({1, min(2, len(cores))})
    times: dict[str, list[float]] = {}
    for _ in range(options.rounds):
        for index, count in enumerate(counts):
            commands = {
                "reel": [options.reel, "--threads", str(count)],
                "libtorch": [options.libtorch, "--threads", str(count)],
            }
            if options.jax and workload.partition(":")[0] in JAX_KINDS:
                # JAX has no setting for this: it starts a thread for each core that it may use.
                commands["jax"] = [options.jax, str(HERE / "peers" / "jax_training.py")]
            for side, command in commands.items():
                time = time_of([*command, workload], cores[:count] if side == "jax" else cores)
                best = times.setdefault(side, [float("inf")] * len(counts))
                best[index] = min(best[index], time)
    return times


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def compare(title: str, rows: list[Row], options: argparse.Namespace) -> None:
    print(f"\n{title}, in microseconds\n")
    print("| workload | reel | reel, one thread | libtorch | JAX | ratio | target |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    ratios = []
    for row in rows:
        times = measure(row.workload, options)
        best = {side: min(each) for side, each in times.items()}
        ours = best.pop("reel")
        ratios.append(min(best.values()) / ours)
        cells = [
            row.workload,
            figure(ours),
            figure(times["reel"][0]) if not options.threads else "",
            figure(best["libtorch"]),
            figure(best["jax"]) if "jax" in best else "",
            f"{ratios[-1]:.2f}x",
            f"{row.target:g}x" + (" missed" if ratios[-1] < row.target else ""),
        ]
        print("|", " | ".join(cells), "|", flush=True)
    print(f"\ngeometric mean {statistics.geometric_mean(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reel", required=True, help="reel's benchmark program")
    parser.add_argument("--libtorch", required=True, help="libtorch's benchmark program")
    parser.add_argument("--jax", help="a Python that has JAX")
    parser.add_argument("--threads", type=int, help="instead of the better of one and two")
    parser.add_argument("--rounds", type=int, default=1, help="keep each side's best of this many")
    parser.add_argument("names", nargs="*", default=["training", "operations"], help="workloads and suites")
    options = parser.parse_intermixed_args()
    if workloads := [Row(name) for name in options.names if ":" in name]:
        compare("workloads", workloads, options)
    for suite in (name for name in options.names if ":" not in name):
        compare(suite, read_suite(suite), options)


if __name__ == "__main__":
    main()
