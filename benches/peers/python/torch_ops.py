"""PyTorch's side of `cargo xtask bench ops`. The argument is the number of threads.

Each line of input is a list of trials, as xtask/src/bench/ops/trial.rs describes them. The reply has,
for each, the seconds that a call takes forward and with backward, or an error message.
"""

import gc
import json
import math
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
from method import wait_until_idle
from torch import Tensor, nn
from torch.nn import functional

ROUNDS = 3
SLOW_SECONDS = 0.03

Json = dict[str, Any]


class Stepper(nn.Module):
    """One parameter and its optimizer."""

    def __init__(self, shape: tuple[int, ...], rule: Callable[..., Any], **options: object) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(shape))
        self.optimizer = rule([self.weight], lr=1e-3, **options)

    def step(self, gradient: Tensor) -> None:
        self.weight.grad = gradient.contiguous()  # The fused kernels assume the parameter's layout.
        self.optimizer.step()


def draw(kind: str, shape: list[int], strides: list[int], bounds: list[float]) -> Tensor:
    count = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    low, high = bounds
    match kind:
        case "indices":
            storage = torch.randint(int(high) + 1, [count])
        case "mask":
            storage = torch.randint(2, [count], dtype=torch.bool)
        case "signs":
            storage = torch.randn(count).sign()
        case _:
            storage = torch.empty(count).uniform_(low, high)
    return storage.as_strided(shape, strides).detach().requires_grad_(kind == "variable")


def best_seconds(round_seconds: float, call: Callable[[], object]) -> float:
    def mean_seconds(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    best = min(mean_seconds(1), mean_seconds(1))
    if best < SLOW_SECONDS:
        for _ in range(ROUNDS):
            best = min(best, mean_seconds(math.ceil(round_seconds / best)))
    return best


def time_passes(trial: Json) -> list[float]:
    torch.set_default_dtype(torch.float64 if trial["double"] else torch.float32)
    arguments = {name: draw(**description) for name, description in trial["arguments"].items()}
    leaves = [argument for argument in arguments.values() if argument.requires_grad]
    scope = {"torch": torch, "nn": nn, "F": functional, "Stepper": Stepper, **trial["sizes"], **arguments}
    if trial["layer"]:
        scope["layer"] = eval(trial["layer"], scope)
        leaves += [nn.init.uniform_(parameter, -1, 1) for parameter in scope["layer"].parameters()]
    forward = eval("lambda: " + trial["torch"], scope)

    # A gradient penalty needs a graph even to go forward.
    with torch.set_grad_enabled("autograd" in trial["torch"]):
        seconds = [best_seconds(trial["round_seconds"], forward)]
    if trial["backward"]:
        upstream = torch.ones(forward().shape)

        def with_backward() -> object:
            return torch.autograd.grad(forward(), leaves, upstream, allow_unused=True)

        seconds.append(best_seconds(trial["round_seconds"], with_backward))
    scope.clear()  # It and `forward` refer to each other, which would keep the tensors alive.
    return seconds


def answer(trial: Json | None) -> list[float] | str | None:
    try:
        return time_passes(trial) if trial else None
    except Exception as error:  # noqa: BLE001 - one row must not end the sweep, which lists its failures.
        return str(error).partition("\n")[0]


def main() -> None:
    torch.set_num_threads(int(sys.argv[1]))
    warnings.simplefilter("ignore")
    gc.freeze()  # A collection need not walk all that the imports made.
    for line in sys.stdin:
        replies = [answer(trial) for trial in json.loads(line)]
        wait_until_idle()
        print(json.dumps(replies), flush=True)


if __name__ == "__main__":
    main()
