"""Moves a model between PyTorch and Gradine, in both directions.

    python crates/nn/scripts/pytorch_exchange.py make     # writes the fixtures that the tests load
    cargo test -p gradine-nn exchange                     # also writes target/tmp/exchange
    python crates/nn/scripts/pytorch_exchange.py check target/tmp/exchange

It needs `pip install torch safetensors numpy`. `Net` is the twin of the one in tests/nn/exchange.rs.
"""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures" / "exchange"
PRECISIONS = {"f32": torch.float32, "f64": torch.float64, "f16": torch.float16, "bf16": torch.bfloat16}


class Net(nn.Module):
    """Has each kind of saved tensor: nested, listed, bare, tied, and float and integer buffers."""

    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.image_norm = nn.BatchNorm2d(2, momentum=None)
        self.body = nn.Sequential(
            nn.GroupNorm(1, 2), nn.Flatten(), nn.Linear(8, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.LayerNorm(6)
        )
        self.mixers = nn.ModuleList([nn.Linear(6, 6), nn.Linear(6, 6, bias=False)])
        self.mixers[1].weight = self.mixers[0].weight
        self.norm = nn.RMSNorm(6)
        self.gain = nn.Parameter(torch.ones(6))
        self.register_buffer("offset", torch.randn(6))

    def forward(self, images: Tensor) -> Tensor:
        x = self.body(self.image_norm(images))
        for mixer in self.mixers:
            x = mixer(x).tanh()
        output: Tensor = self.norm(x) * self.gain + self.offset
        return output


def state_in(model: Net, dtype: torch.dtype) -> dict[str, Tensor]:
    return {
        name: tensor.to(dtype if tensor.is_floating_point() else tensor.dtype, copy=True)
        for name, tensor in model.state_dict().items()
    }


def loaded(state: dict[str, Tensor]) -> Net:
    model = Net()
    model.load_state_dict(state, strict=True)
    return model.eval()


def make() -> None:
    torch.manual_seed(0)
    model = Net()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.3)
    for _ in range(5):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(torch.randn(8, 2, 2, 2) * 2 + 1), torch.randn(8, 6))
        torch.autograd.backward(loss)
        optimizer.step()

    images = torch.randn(5, 2, 2, 2)
    outputs = {"input": images}
    with torch.no_grad():
        for name, dtype in PRECISIONS.items():
            state = state_in(model, dtype)
            save_file(state, FIXTURES / f"{name}.safetensors")
            outputs[name] = loaded(state)(images)
        outputs["training"] = model(images)
    save_file(outputs, FIXTURES / "outputs.safetensors")
    save_file(state_in(model, torch.float32), FIXTURES / "after_one_batch.safetensors")


def check(folder: Path) -> None:
    outputs = load_file(folder / "outputs.safetensors")
    for name, dtype in PRECISIONS.items():
        state = load_file(folder / f"{name}.safetensors")
        layout = {key: (tensor.dtype, tensor.shape) for key, tensor in state.items()}
        needed = {key: (tensor.dtype, tensor.shape) for key, tensor in state_in(Net(), dtype).items()}
        if layout != needed:
            raise SystemExit(f"{name}: these differ from PyTorch's: {layout.items() ^ needed.items()}")
        with torch.no_grad():
            output = loaded(state)(outputs["input"])
        torch.testing.assert_close(outputs[name], output, rtol=0, atol=1e-5)
        error = (outputs[name] - output).abs().max()
        print(f"{name}: the same {len(state)} keys, dtypes and shapes; outputs within {error:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("make", help="write PyTorch's files into the fixtures")
    commands.add_parser("check", help="load Gradine's files in PyTorch").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "make":
        make()
    else:
        check(arguments.folder)


if __name__ == "__main__":
    main()
