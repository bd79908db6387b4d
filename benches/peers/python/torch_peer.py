"""The workloads in PyTorch, with its fused optimizers."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import method
import torch
from method import BATCHES, CLASSES, Step, Workload
from torch import Tensor, nn

Run = Callable[[Tensor, Tensor], object]


class Apply(nn.Module):
    """A function as a layer."""

    def __init__(self, function: Callable[[Any], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: object) -> Tensor:
        return self.function(x)


def layers(workload: Workload) -> list[nn.Module]:
    match workload.name:
        case "housing":
            return [nn.Linear(8, 128), nn.BatchNorm1d(128), nn.ReLU(), *mlp([128, 64, 1])]
        case "cnn":
            return [*convolution(1, 16), *convolution(16, 32), nn.Flatten(), nn.Linear(1568, CLASSES)]
        case "encoder":
            stack = [nn.TransformerEncoderLayer(128, 4, 512, 0.0, "gelu", batch_first=True) for _ in range(2)]
            return [*stack, Apply(lambda x: x.mean(1)), nn.Linear(128, CLASSES)]
        case "lstm":
            last_output = Apply(lambda output_and_state: output_and_state[0][:, -1])
            return [nn.LSTM(32, 128, batch_first=True), last_output, nn.Linear(128, CLASSES)]
        case _:
            return mlp(workload.widths)


def mlp(widths: Sequence[int]) -> list[nn.Module]:
    stack: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        stack += [nn.Linear(inputs, outputs), nn.ReLU()]
    return stack[:-1]


def convolution(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]


def inference(model: nn.Module, mode: str) -> Run:
    model.eval()
    forward = torch.compile(model) if mode == "compile" else model

    def run(x: Tensor, _: Tensor) -> object:
        with torch.inference_mode():
            return forward(x)

    return run


def training(workload: Workload, model: nn.Module, mode: str) -> Run:
    criterion = nn.MSELoss() if workload.regression_outputs else nn.CrossEntropyLoss()
    rule = torch.optim.Adam
    if workload.name == "housing":
        criterion, rule = nn.HuberLoss(), torch.optim.AdamW
    optimizer = rule(model.parameters(), 1e-3, fused=True, capturable=mode == "graph")

    def eager_loss(x: Tensor, y: Tensor) -> Any:
        return criterion(model(x), y)

    loss = torch.compile(eager_loss) if mode == "compile" else eager_loss

    def run(x: Tensor, y: Tensor) -> None:
        optimizer.zero_grad()
        loss(x, y).backward()
        optimizer.step()

    return run


def as_cuda_graph(run: Run, x: Tensor, y: Tensor) -> Run:
    """Captures `run` on the buffers `x` and `y`, into which each replay copies its batch."""
    cuda: Any = torch.cuda  # Its streams and graphs have no type annotations.
    graph, side = cuda.CUDAGraph(), cuda.Stream()
    side.wait_stream(cuda.current_stream())
    with cuda.stream(side):
        for _ in range(method.WARM_UP_STEPS):
            run(x, y)
    cuda.current_stream().wait_stream(side)
    with cuda.graph(graph):
        run(x, y)

    def replay(inputs: Tensor, targets: Tensor) -> None:
        x.copy_(inputs)
        y.copy_(targets)
        graph.replay()

    return replay


def build(workload: Workload, mode: str, device: str) -> Step | None:
    name, shape = workload.name, workload.input_shape
    torch.set_default_dtype(torch.float64 if workload.double else torch.float32)
    if mode == "compile":
        if name == "lstm":
            return None
        # Having seen another workload's shapes, the compiler would make slower code for any shape.
        torch.compiler.reset()
    model = nn.Sequential(*layers(workload)).to(device)
    if name == "cnn":
        model.to(memory_format=torch.channels_last)
    inputs = [torch.randn(shape, device=device) for _ in range(BATCHES)]
    if outputs := workload.regression_outputs:
        targets = [torch.randn(shape[0], outputs, device=device) for _ in range(BATCHES)]
    else:
        targets = [torch.randint(CLASSES, shape[:1], device=device) for _ in range(BATCHES)]
    run = inference(model, mode) if name == "infer1" else training(workload, model, mode)
    if mode == "graph":
        run = as_cuda_graph(run, inputs[0].clone(), targets[0].clone())
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    return Step(lambda batch: run(inputs[batch], targets[batch]), wait)


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("--mode", choices=["eager", "compile", "graph"], default="eager")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_intermixed_args()
    if options.threads:
        torch.set_num_threads(options.threads)
    torch.backends.cudnn.allow_tf32 = False
    method.main(f"torch-{options.mode}", options, partial(build, mode=options.mode, device=options.device))


if __name__ == "__main__":
    main()
