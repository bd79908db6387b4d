"""Record the scores of timm's ResNet-18 in evaluation, and its gradients in training."""

import timm
import torch
from common import model_folder, write_reference
from safetensors.torch import load_file


def main() -> None:
    folder = model_folder("timm/resnet18.a1_in1k", ["config.json", "model.safetensors"])
    model = timm.create_model("resnet18")
    model.load_state_dict(load_file(folder / "model.safetensors"))

    torch.manual_seed(0)
    images, labels = torch.randn(3, 3, 224, 224), torch.tensor([1, 285, 999])
    with torch.no_grad():
        output = model.eval()(images)
    torch.nn.functional.cross_entropy(model.double().train()(images.double()), labels).backward()
    write_reference({"images": images, "labels": labels, "output": output}, model)


if __name__ == "__main__":
    main()
