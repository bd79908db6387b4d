"""What the scripts share that record PyTorch's results for `cargo xtask pretrained`.

Each takes the model's folder, which it fills if files are missing, and the file to write.
"""

import copy
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file


def model_folder(repository: str, files: list[str]) -> Path:
    folder = Path(sys.argv[1])
    for name in files:
        if not (folder / name).exists():
            hf_hub_download(repository, name, local_dir=folder)
    return folder


def best_times(
    model: torch.nn.Module, loss: Callable[[torch.nn.Module], torch.Tensor], *, training: bool
) -> torch.Tensor:
    """The seconds that inference takes, and a step of Adam, each the best of 20 on a copy of `model`."""
    model = copy.deepcopy(model).eval()
    with torch.inference_mode():
        inference = min(timeit.repeat(lambda: loss(model), number=1, repeat=20))
    adam = torch.optim.Adam(model.train(training).parameters(), 1e-5, fused=True)

    def step() -> None:
        adam.zero_grad()
        loss(model).backward()
        adam.step()

    return torch.tensor([inference, min(timeit.repeat(step, number=1, repeat=20))])


def write_reference(tensors: dict[str, torch.Tensor], model: torch.nn.Module) -> None:
    """Save `tensors`, and each gradient in `model` under `grad.` and its parameter's name."""
    gradients = {
        f"grad.{name}": leaf.grad for name, leaf in model.named_parameters() if leaf.grad is not None
    }
    save_file({name: tensor.contiguous() for name, tensor in (tensors | gradients).items()}, sys.argv[2])
