"""Training, which keeps the epoch with the best validation accuracy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from armscan.core.errors import InputError
from armscan.core.progress import tracked
from armscan.sweeps.network.architecture import Architecture
from armscan.sweeps.network.layers import build_network
from armscan.sweeps.network.trained import Trained
from armscan.sweeps.training.examples import Examples
from armscan.sweeps.training.minibatches import IGNORED, TRAINED_EVERY, Minibatch, Minibatches

# The paper's split: 1,700 simulations train and 300 validate.
VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class Recipe:
    minibatch_size: int
    learning_rate: float
    steps: int = 0  # whole epochs are run until there have been so many, unless `epochs` is set
    epochs: int = 0
    annealed: bool = True  # the rate rises briefly, then falls to zero; gradients are clipped to bear it
    augmented: bool = False  # FAST-NN's windows are shifted and mirrored, as the wide network's always are
    # This share of the first epochs is never kept, because among many noisy ones some validate best by
    # chance.
    unsettled: float = 0.0

    @staticmethod
    def named(name: str, architecture: Architecture, epochs: int | None = None) -> "Recipe":
        fast = Recipe(8, 6e-3, steps=1600) if architecture.wide else Recipe(64, 6e-3, steps=800)
        recipes = {"fast": fast, "paper": Recipe(8, 5e-4, epochs=100, annealed=False)}
        recipes["augmented"] = replace(fast, epochs=100, augmented=True, unsettled=0.8)
        if name not in recipes:
            raise InputError(f"--recipe is {name!r}. Give {' or '.join(recipes)}.")
        if epochs is not None and epochs < 1:
            raise InputError(f"--epochs is {epochs}. Give 1 or more.")
        return replace(recipes[name], epochs=epochs or recipes[name].epochs)


def train_network(
    examples: Examples, architecture: Architecture, recipe: Recipe, device: str, seed: int
) -> Trained:
    rng = np.random.default_rng(seed)
    examples = examples.at_least(architecture.window)
    if len(examples.classes) < 2:
        raise InputError(
            f"All simulations are of the class {examples.classes[0]!r}. Give two classes or more."
        )
    spacing = None
    if np.isnan(examples.spacing).any():
        spacing = max(1.0, float(examples.rows[0].mean()))
        examples = replace(examples, spacing=np.full(len(examples), spacing))
    training, validation = (
        Minibatches(examples.take(part), architecture, recipe.minibatch_size, augmented)
        for part, augmented in zip(_split(examples, rng), (recipe.augmented, False), strict=True)
    )
    epochs = recipe.epochs or -(-recipe.steps // len(training))
    with _reproducible(seed):
        network = build_network(architecture, len(examples.classes), TRAINED_EVERY).to(device)
        optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
        rates = iter(_learning_rates(recipe, epochs * len(training)))
        weights = torch.from_numpy(training.class_weights()).to(device)
        held_out = list(validation.epoch(rng))
        history, best, kept = [], (-1.0, 0.0), {}
        for epoch in tracked("Training", range(epochs), epochs):
            network.train()
            total = torch.zeros((), device=device)
            for logits, targets in _outputs(network, training.epoch(rng), device):
                loss = _loss(logits, targets, weights)
                optimiser.zero_grad()
                loss.backward()
                if recipe.annealed:
                    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.param_groups[0]["lr"] = next(rates)
                optimiser.step()
                total += loss.detach()
            error, accuracy = _validate(network, held_out, weights, device)
            train_loss = float(total) / len(training)
            history.append(
                {"train_loss": train_loss, "validation_loss": error, "validation_accuracy": accuracy}
            )
            if epoch >= int(recipe.unsettled * epochs) and (accuracy, -error) > best:
                best, best_epoch = (accuracy, -error), epoch + 1
                kept = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
    about = {"simulations": len(examples), "seed": seed, "best_epoch": best_epoch, "epochs": history}
    return Trained(architecture, examples.classes, examples.folded, spacing, about, kept)


def _split(examples: Examples, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Shuffled indices to train on and to validate on, with the same share of each class."""
    order, held = rng.permutation(len(examples)), np.zeros(len(examples), bool)
    for label, name in enumerate(examples.classes):
        members = np.flatnonzero(examples.labels[order] == label)
        if len(members) < 2:
            raise InputError(f"Class {name!r} has one simulation, and none to validate on. Give more.")
        held[members[: max(1, round(VALIDATION_SHARE * len(members)))]] = True
    return order[~held], order[held]


@contextmanager
def _reproducible(seed: int) -> Iterator[None]:
    """One thread, since the order of sums, and so the weights, would follow the thread count."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            torch.random.fork_rng([]),
            torch.backends.cudnn.flags(True, deterministic=True, allow_tf32=False),
        ):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _learning_rates(recipe: Recipe, steps: int) -> list[float]:
    done = (np.arange(steps) + 0.5) / steps
    shape = np.minimum(done / 0.1, (1 - done) / 0.9) if recipe.annealed else np.ones(steps)
    return (recipe.learning_rate * shape).tolist()


def _outputs(
    network: torch.nn.Module, minibatches: Iterable[Minibatch], device: str
) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    for inputs, targets in minibatches:
        logits = network(torch.from_numpy(inputs).to(device))
        yield logits.flatten(0, 1), torch.from_numpy(targets).to(device).flatten()


def _loss(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    total = functional.cross_entropy(logits, targets, weights, ignore_index=IGNORED, reduction="sum")
    # Divided by the outputs, not by their weights, which would rescale each minibatch by its mix of classes.
    return total / len(targets)


@torch.no_grad()
def _validate(
    network: torch.nn.Module, minibatches: list[Minibatch], weights: torch.Tensor, device: str
) -> tuple[float, float]:
    """The loss, and the mean over classes of the share that is right."""
    network.eval()
    logits, targets = (torch.cat(part) for part in zip(*_outputs(network, minibatches, device), strict=True))
    right = logits.argmax(1) == targets
    shares = torch.stack([right[targets == label].float().mean() for label in range(len(weights))])
    return float(_loss(logits, targets, weights)), float(shares.nanmean())
