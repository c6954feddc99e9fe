"""One encoder and one decoder for each representation, around a shared latent space.

    python examples/shared_latent.py COLLECTION.yaml

This is HDyS's task, with a small model of our own. It shows a collection at work, and reproduces no result.
It unpickles what the releases hold pickled, so give it only releases that you trust.
"""

import sys
import warnings
from itertools import combinations

import torch
from torch import nn

import forcebody_meta

LATENT = 16


def frames_of(record: dict) -> dict[str, torch.Tensor]:
    """Frames by features, for what the record has. Values of another skeleton or width get a head of their own."""
    found = {}
    for name in (name for name, present in record["present"].items() if present):
        values = torch.as_tensor(record[name]).float().flatten(1)
        found[f"{name}-{record['provenance']['fields'][name]['skeleton']}-{values.shape[1]}"] = values
    return found


def train(collection: str, epochs: int = 6) -> list[float]:
    """The loss on every fifth record, which is held out, before training and after each epoch."""
    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore", category=forcebody_meta.ReleaseWarning):  # `present` covers them
        records = forcebody_meta.load_collection(collection, allow_pickle=True).records(trim=True)
        clips = [frames_of(record) for record in records]
    test, training = clips[::5], [clip for number, clip in enumerate(clips) if number % 5]
    pooled = {
        head: torch.cat([c[head] for c in training if head in c]) for head in sorted({h for c in training for h in c})
    }
    moments = {head: (values.mean(0), values.std(0).clamp(min=1e-3)) for head, values in pooled.items()}

    def network(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, 32), nn.GELU(), nn.Linear(32, outputs))

    encoders = nn.ModuleDict({head: network(values.shape[1], LATENT) for head, values in pooled.items()})
    decoders = nn.ModuleDict({head: network(LATENT, values.shape[1]) for head, values in pooled.items()})
    optimiser = torch.optim.Adam([*encoders.parameters(), *decoders.parameters()], 3e-3)

    def loss(clip: dict[str, torch.Tensor]) -> torch.Tensor:
        inputs = {
            head: (values - moments[head][0]) / moments[head][1] for head, values in clip.items() if head in moments
        }
        codes = {head: encoders[head](values) for head, values in inputs.items()}
        # Every representation is decoded from every other, so kinematics map to dynamics and back.
        reconstruction = [
            nn.functional.mse_loss(decoders[h](code), inputs[h]) for code in codes.values() for h in inputs
        ]
        alignment = [nn.functional.mse_loss(a, b) for a, b in combinations(codes.values(), 2)]
        return sum(reconstruction) / len(reconstruction) + 0.1 * sum(alignment) / max(len(alignment), 1)

    @torch.no_grad()
    def score() -> float:
        return sum(loss(clip).item() for clip in test) / len(test)

    scores = [score()]
    for _ in range(epochs):
        for number in torch.randperm(len(training)).tolist():
            optimiser.zero_grad()
            loss(training[number]).backward()
            optimiser.step()
        scores.append(score())
    return scores


if __name__ == "__main__":
    print("Held-out loss by epoch:", *(f"{score:.3f}" for score in train(sys.argv[1])))
