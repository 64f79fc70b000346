"""Runs clang-tidy once on each of the project's source files that a build folder compiles.

usage: tidy.py BUILD...
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# GCC's own flags, which Clang would refuse.
GCC_ONLY = re.compile(r" (-fvect-cost-model=|-fsched|-mstringop-strategy=)\S*")
PRECOMPILED = re.compile(r"-include (\S*cmake_pch.hxx)")
# The last two are for doctest, as in cmake/modules.cmake.
CLANG_ONLY = " -Wno-unknown-warning-option -Wno-c2y-extensions -Wno-cpp"


def commands_of(builds: list[Path]) -> list[dict[str, str]]:
    """One command a file. A kernel has one for each instruction set; the last is the widest."""
    by_file = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            if not Path(entry["file"]).is_relative_to(ROOT / "build"):
                command = GCC_ONLY.sub("", entry["command"]) + CLANG_ONLY
                by_file[entry["file"]] = {**entry, "command": command}
    return list(by_file.values())


def precompile(commands: list[dict[str, str]], folder: Path) -> None:
    """Has Clang precompile the headers that GCC does, which saves a third of the time."""
    made: dict[str, Path] = {}
    for entry in commands:
        if (found := PRECOMPILED.search(entry["command"])) is None:
            continue
        header = found[1]
        if header not in made:
            made[header] = folder / f"{len(made)}.pch"
            flags = shlex.split(entry["command"][: found.start()])[1:]
            job = ["-w", "-fpch-instantiate-templates", "-x", "c++-header", header]
            subprocess.run(["clang++-22", *flags, *job, "-o", made[header]], check=True)
        entry["command"] = entry["command"].replace(found[0], f"-include-pch {made[header]}")


def main() -> int:
    commands = commands_of([Path(argument) for argument in sys.argv[1:]])
    with tempfile.TemporaryDirectory() as folder:
        precompile(commands, Path(folder))
        (Path(folder) / "compile_commands.json").write_text(json.dumps(commands))

        def is_clean(entry: dict[str, str]) -> bool:
            tidy = ["clang-tidy-22", "--quiet", "-p", folder, entry["file"]]
            result = subprocess.run(tidy, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            faulty = list(pool.map(is_clean, commands)).count(False)
    print(f"clang-tidy: {faulty} of {len(commands)} files have findings")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
