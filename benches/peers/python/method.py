"""How a step is measured, and the command line that every engine shares: the twin of ../../src/method.rs."""

import argparse
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BATCHES = 16
ROUND_SECONDS = 0.05
MIN_ROUNDS = 5
WARM_UP_STEPS = 3
CLASSES = 10


@dataclass
class Workload:
    name: str
    input_shape: tuple[int, ...]
    widths: tuple[int, ...] = ()  # Of a plain MLP.
    regression_outputs: int = 0  # Zero in a classifier.
    double: bool = False


WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("tiny", (32, 16), (16, 32, 32, 1), regression_outputs=1),
        Workload("housing", (128, 8), regression_outputs=1),
        Workload("mnist", (64, 784), (784, 128, CLASSES)),
        Workload("wide", (256, 1024), (1024, 1024, 1024, CLASSES)),
        Workload("infer1", (1, 784), (784, 128, CLASSES)),
        Workload("cnn", (64, 1, 28, 28)),
        Workload("encoder", (16, 64, 128)),
        Workload("lstm", (32, 50, 32)),
    ]
}


def find_workload(name: str) -> Workload | None:
    """One of the eight, or an MLP such as `mlp:64:784-128-10:f32`."""
    if mlp := re.fullmatch(r"mlp:(\d+):(\d+(?:-\d+)+):f(32|64)", name):
        widths = tuple(map(int, mlp[2].split("-")))
        return Workload(name, (int(mlp[1]), widths[0]), widths, widths[-1], double=mlp[3] == "64")
    return WORKLOADS.get(name)


@dataclass
class Step:
    """`run` starts a step on the batch of the given number, and `wait` returns once all have finished."""

    run: Callable[[int], object]
    wait: Callable[[], object]


class Timer:
    """Times a step in rounds that are long enough to hide the clock."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.batch = 0
        self.steps_per_round = WARM_UP_STEPS
        self.round()
        self.steps_per_round = max(2, int(ROUND_SECONDS / self.round()))

    def median_seconds(self, duration: float) -> float:
        self.round()  # Another engine has had the caches since the last call.
        end = time.perf_counter() + duration
        rounds: list[float] = []
        while len(rounds) < MIN_ROUNDS or time.perf_counter() < end:
            rounds.append(self.round())
        return statistics.median(rounds)

    def round(self) -> float:
        """The mean seconds a step."""
        run, first = self.step.run, self.batch
        self.batch += self.steps_per_round
        start = time.perf_counter()
        for batch in range(first, self.batch):
            run(batch % BATCHES)
        self.step.wait()
        return (time.perf_counter() - start) / self.steps_per_round


def added_peak_bytes(step: Step) -> int:
    """How far one pass over the batches lifts resident memory, not counting code that it pages in."""
    reset_peak = "5"
    Path("/proc/self/clear_refs").write_text(reset_peak)
    before = resident_bytes("VmRSS:") - resident_bytes("RssFile:")
    for batch in range(BATCHES):
        step.run(batch)
    step.wait()
    return max(0, resident_bytes("VmHWM:") - resident_bytes("RssFile:") - before)


def resident_bytes(field: str) -> int:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(field) + 1]) * 1024


def wait_until_idle() -> None:
    """OpenMP's threads spin for a while after their last job, which would slow the engine timed next."""
    pause = 0.02
    for _ in range(250):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return
    raise RuntimeError("the engine's threads keep spinning: unset OMP_WAIT_POLICY and KMP_BLOCKTIME")


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every engine takes."""
    result = argparse.ArgumentParser(description=description)
    result.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=" ".join(WORKLOADS))
    result.add_argument("--seconds", type=float, default=1.0, help="how long to time each workload")
    result.add_argument("--threads", type=int, help="how many threads to use")
    result.add_argument("--memory", action="store_true", help="report the peak bytes that the steps add")
    result.add_argument("--stdin", action="store_true", help="read the workloads, one a line")
    return result


def main(engine: str, options: argparse.Namespace, build: Callable[[Workload], Step | None]) -> None:
    """Prints a line of JSON for each workload. The figure is null where `build` gives no step."""
    names = map(str.strip, sys.stdin) if options.stdin else options.workloads or WORKLOADS
    if options.memory and (start_up := build(WORKLOADS["tiny"])):
        start_up.run(0)  # The engine's own start-up is no part of a step.
    timer: Timer | None = None
    last_name = None
    for name in names:
        workload = find_workload(name)
        figure: float | None
        if options.memory:
            step = build(workload) if workload else None
            figure = added_peak_bytes(step) if step else None
        else:
            if name != last_name:
                step = build(workload) if workload else None
                timer, last_name = Timer(step) if step else None, name
            figure = round(timer.median_seconds(options.seconds) * 1e6, 3) if timer else None
        wait_until_idle()
        unit = "bytes" if options.memory else "us"
        print(json.dumps({"engine": engine, "workload": name, unit: figure}), flush=True)
