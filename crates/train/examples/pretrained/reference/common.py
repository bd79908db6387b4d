"""What the scripts share that record PyTorch's results for `cargo xtask pretrained`.

Each takes the model's folder, which it fills if files are missing, and the file to write.
"""

import sys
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


def write_reference(tensors: dict[str, torch.Tensor], model: torch.nn.Module) -> None:
    """Save `tensors`, and each gradient in `model` under `grad.` and its parameter's name."""
    gradients = {
        f"grad.{name}": leaf.grad for name, leaf in model.named_parameters() if leaf.grad is not None
    }
    save_file({name: tensor.contiguous() for name, tensor in (tensors | gradients).items()}, sys.argv[2])
