"""Times our CSV reader against pandas.read_csv, each in a process of its own.

    cargo build --release --example read_csv
    python benches/peers/csv_reader.py target/release/examples/read_csv [FILE]

Without FILE, it reads 60,000 generated rows of 785 columns with MNIST's share of zeros.
Both readers also get the first tenth of the rows, to show how the time grows.
Our time runs until the f32 tensor exists, and pandas's until the data frame does.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PANDAS = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1])
print("seconds:", time.perf_counter() - start)
"""


class Cost(NamedTuple):
    """What one read took."""

    seconds: float
    peak_megabytes: float


def generate(path: Path, rows: int = 60_000, pixels: int = 784) -> None:
    """Writes a file with the shape and size of MNIST as CSV."""
    generator = random.Random(0)
    levels = ["0"] * 1080 + [str(level) for level in range(1, 256)]
    with path.open("w") as file:
        print("label", *(f"pixel{index}" for index in range(pixels)), sep=",", file=file)
        for row in range(rows):
            print(row % 10, ",".join(generator.choices(levels, k=pixels)), sep=",", file=file)


def copy_first_tenth(source: Path, destination: Path) -> None:
    """Copies the header and a tenth of the rows."""
    with source.open() as lines:
        rows = sum(1 for _ in lines) - 1
    with source.open() as lines, destination.open("w") as file:
        file.writelines(itertools.islice(lines, 1 + rows // 10))


def measure(command: list[str], path: Path) -> Cost:
    """Runs a reader, whose output ends with its time in seconds."""
    with subprocess.Popen([*command, str(path)], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed on {path}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(float(output.split()[-1]), usage.ru_maxrss * bytes_per_unit / 1e6)


def compare(ours: str, path: Path, rounds: int) -> None:
    """Alternates the two readers, and prints each one's fastest round."""
    commands = [[ours], [sys.executable, "-c", PANDAS]]
    costs = [[measure(command, path) for command in commands] for _ in range(rounds)]
    gradine, pandas = (min(side) for side in zip(*costs, strict=True))
    print(
        f"{path.stat().st_size / 1e6:6.1f} MB file:"
        f" gradine {gradine.seconds:.3f} s, {gradine.peak_megabytes:.0f} MB;"
        f" pandas {pandas.seconds:.3f} s, {pandas.peak_megabytes:.0f} MB;"
        f" {pandas.seconds / gradine.seconds:.1f}x as fast",
        flush=True,
    )


def main() -> None:
    """Compares the readers on a tenth of the file, then on all of it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", help="the read_csv example, built with --release")
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = arguments.file or Path(folder, "whole.csv"), Path(folder, "tenth.csv")
        if arguments.file is None:
            generate(whole)
        copy_first_tenth(whole, tenth)
        for path in (tenth, whole):
            compare(arguments.reader, path, arguments.rounds)


if __name__ == "__main__":
    main()
