"""Record the scores of timm's ResNet-18 in evaluation, and its gradients in training."""

import timm
import torch
from common import best_times, model_folder, write_reference
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy


def main() -> None:
    folder = model_folder("timm/resnet18.a1_in1k", ["config.json", "model.safetensors"])
    model = timm.create_model("resnet18")
    model.load_state_dict(load_file(folder / "model.safetensors"))

    torch.manual_seed(0)
    images, labels = torch.randn(3, 3, 224, 224), torch.tensor([1, 285, 999])
    with torch.no_grad():
        output = model.eval()(images)
    channels_last = images.contiguous(memory_format=torch.channels_last)
    seconds = best_times(
        model.to(memory_format=torch.channels_last),
        lambda model: cross_entropy(model(channels_last), labels),
        training=True,
    )
    cross_entropy(model.double().train()(images.double()), labels).backward()
    write_reference({"images": images, "labels": labels, "output": output, "seconds": seconds}, model)


if __name__ == "__main__":
    main()
