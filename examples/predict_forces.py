"""A temporal network that predicts GRF and CoP from pose, scored on a held-out subject.

    python examples/predict_forces.py RELEASE [SUBJECT]

This is GroundLinkNet's task, with a network of our own. It shows the loader at work, and reproduces no result.
It unpickles the release's force files, so give it only a release that you trust.
"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import forcebody_meta


def targets(batch: dict) -> torch.Tensor:
    return torch.cat([batch["GRF"].flatten(2), batch["CoP"].flatten(2)], dim=2).float()


def train(release: str, held_out: str = "s007", epochs: int = 8) -> list[float]:
    """The held-out loss before training and after each epoch."""
    torch.manual_seed(0)
    dataset = forcebody_meta.load(release, allow_pickle=True)

    def windows(subject_test, **options) -> DataLoader:
        where = {"subject": subject_test, "motion_path": bool, "force_path": bool}
        records = dataset.records("trials", fields=["poses", "GRF", "CoP"], where=where, trim=True)
        return DataLoader(records.to_torch(window=64, stride=16), batch_size=16, **options)

    training, test = windows(lambda subject: subject != held_out, shuffle=True), windows(held_out)
    scale = torch.cat([targets(batch) for batch in training]).std(dim=(0, 1)).clamp(min=1e-6)
    network = nn.Sequential(
        nn.Conv1d(165, 32, 7, padding="same"),
        nn.ELU(),
        nn.Conv1d(32, 32, 7, padding="same"),
        nn.ELU(),
        nn.Conv1d(32, 12, 1),
    )
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)

    def loss(batch: dict) -> torch.Tensor:
        return nn.functional.mse_loss(network(batch["poses"].float().mT).mT, targets(batch) / scale)

    @torch.no_grad()
    def score() -> float:
        return sum(loss(batch).item() for batch in test) / len(test)

    scores = [score()]
    for _ in range(epochs):
        for batch in training:
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        scores.append(score())
    return scores


if __name__ == "__main__":
    print("Held-out loss by epoch:", *(f"{score:.3f}" for score in train(*sys.argv[1:3])))
