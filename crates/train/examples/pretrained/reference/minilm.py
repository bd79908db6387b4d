"""Record the token and sentence vectors of all-MiniLM-L6-v2, and its gradients under a contrastive loss."""

import torch
from common import best_times, model_folder, write_reference
from torch.nn import functional
from transformers import AutoTokenizer, BertModel

FILES = [
    "config.json",
    "model.safetensors",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
]

# Three questions and then their answers, of different lengths so that there is padding.
SENTENCES = [
    "How do bees make honey?",
    "Which café in Zürich opens at 6:30?",
    "Why is the sky blue?",
    "Workers collect nectar, add enzymes, and fan it with their wings until it thickens.",
    "The one by the station.",
    "Air scatters short wavelengths more strongly than long ones.",
]


def embed(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return functional.normalize((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def main() -> None:
    folder = model_folder("sentence-transformers/all-MiniLM-L6-v2", FILES)
    tokens = AutoTokenizer.from_pretrained(folder)(SENTENCES, padding=True, return_tensors="pt")
    model = BertModel.from_pretrained(folder, add_pooling_layer=False).eval()
    mask = tokens["attention_mask"]

    with torch.no_grad():
        output = model(**tokens).last_hidden_state
    # Each question is taught another's answer: for its own, the gradients would be close to zero.
    labels = torch.tensor([1, 2, 0])

    def loss(model: torch.nn.Module) -> torch.Tensor:
        questions, answers = embed(model(**tokens).last_hidden_state, mask).chunk(2)
        return functional.cross_entropy(20 * questions @ answers.T, labels)

    seconds = best_times(model, loss, training=False)
    loss(model.double()).backward()

    text = torch.tensor(list("\n".join(SENTENCES).encode()), dtype=torch.uint8)
    results = {"output": output, "vectors": embed(output, mask), "seconds": seconds}
    write_reference({"text": text, "labels": labels, **results}, model)


if __name__ == "__main__":
    main()
