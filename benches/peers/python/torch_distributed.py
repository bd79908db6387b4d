"""The twin of ../../src/bin/distributed.rs: `wide` in DistributedDataParallel, on gloo, under `mpirun`."""

import os
import statistics
import sys
import time
from itertools import cycle
from pathlib import Path

import torch
from method import BATCHES, CLASSES, WARM_UP_STEPS, WORKLOADS
from torch import distributed, nn
from torch_peer import mlp

ROWS_PER_RANK = 1024
MIN_STEPS = 5


def join() -> None:
    """The ranks find each other through a file in the folder that `mpirun` makes for the job."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    meeting = Path(os.environ["PMIX_SERVER_TMPDIR"], "gloo").as_uri()
    rank, size = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ["RANK", "SIZE"])
    distributed.init_process_group("gloo", init_method=meeting, rank=rank, world_size=size)


def mean_over_ranks(value: float) -> float:
    total = torch.tensor(value, dtype=torch.float64)
    distributed.all_reduce(total)
    return float(total / distributed.get_world_size())


def main() -> None:
    seconds = float(sys.argv[1])
    torch.set_num_threads(1)
    join()
    widths = WORKLOADS["wide"].widths
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*mlp(widths)), gradient_as_bucket_view=True)
    adam = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    batches = [
        (torch.randn(ROWS_PER_RANK, widths[0]), torch.randint(CLASSES, [ROWS_PER_RANK]))
        for _ in range(BATCHES)
    ]

    times: list[float] = []
    for inputs, labels in cycle(batches):
        start = time.perf_counter()
        adam.zero_grad()
        nn.functional.cross_entropy(model(inputs), labels).backward()
        adam.step()
        times.append(mean_over_ranks(time.perf_counter() - start))
        timed = times[WARM_UP_STEPS:]
        if len(timed) >= MIN_STEPS and sum(timed) >= seconds:
            break
    if distributed.get_rank() == 0:
        print(f"{statistics.median(timed) * 1e6:.3f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
