"""Training, which keeps the epoch that does best on the validation simulations."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from armscan.core.errors import InputError
from armscan.core.progress import tracked
from armscan.sweeps.network.architecture import AT_CORE, CARRIERS, KINDS, Architecture
from armscan.sweeps.network.layers import build_network
from armscan.sweeps.network.trained import Trained
from armscan.sweeps.training.examples import Examples
from armscan.sweeps.training.minibatches import TRAINED_EVERY, Minibatch, Stretches, Windows
from armscan.sweeps.training.muon import Muon

# The paper's split: 1,700 simulations train and 300 validate.
VALIDATION_SHARE = 0.15
# Simulated cohorts are held out whole, and this many are enough.
VALIDATION_COHORTS = 150
# The weight of a sweep's descriptions in the loss, beside that of finding it.
DESCRIPTION_WEIGHT = 0.3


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
    def named(name: str, architecture: Architecture, epochs: int | None = None) -> Recipe:
        fast = Recipe(8, 6e-3, steps=1600) if architecture.wide else Recipe(64, 6e-3, steps=800)
        recipes = {"fast": fast, "paper": Recipe(8, 5e-4, epochs=100, annealed=False)}
        recipes["augmented"] = replace(fast, epochs=100, augmented=True, unsettled=0.8)
        recipes["long"] = Recipe(16, 3e-3, epochs=9)
        if name not in recipes:
            raise InputError(f"--recipe is {name!r}. Give {' or '.join(recipes)}.")
        if epochs is not None and epochs < 1:
            raise InputError(f"--epochs is {epochs}. Give 1 or more.")
        return replace(recipes[name], epochs=epochs or recipes[name].epochs)


def train_network(
    examples: Examples,
    architecture: Architecture,
    recipe: Recipe,
    device: str,
    seed: int,
    threads: int | None = 1,
) -> Trained:
    rng = np.random.default_rng(seed)
    examples = examples.at_least(architecture.window)
    if len(examples.classes) < 2:
        raise InputError(
            f"All simulations are of the class {examples.classes[0]!r}. Give two classes or more."
        )
    architecture = architecture.with_haplotypes() if examples.has_haplotypes else architecture
    spacing = None
    if np.isnan(examples.spacing).any():
        spacing = max(1.0, float(examples.snps.rows[0].mean()))
        examples = replace(examples, spacing=np.full(len(examples), spacing))
    training, validation = (
        Stretches(examples.take(part), architecture, recipe.minibatch_size, threads)
        if architecture.wide
        else Windows(examples.take(part), architecture, recipe.minibatch_size, augmented)
        for part, augmented in zip(
            _split(examples, architecture, rng), (recipe.augmented, False), strict=True
        )
    )
    epochs = recipe.epochs or -(-recipe.steps // len(training))
    with _reproducible(seed):
        network = build_network(architecture, len(examples.classes), TRAINED_EVERY).to(device)
        optimisers = _optimisers(network, architecture)
        rates = iter(_learning_rates(recipe, epochs * len(training)))
        # These offsets supply the classes' rarity, so that the network's own logits are likelihood ratios.
        rarity = np.log(training.class_shares / training.class_shares.sum(), dtype=np.float32)
        offsets = torch.from_numpy(rarity).to(device)
        held_out = list(validation.epoch(rng))
        history, best, kept = [], (-1.0, 0.0), {}
        for epoch in tracked("Training", range(epochs), epochs):
            network.train()
            total = torch.zeros((), device=device)
            for outputs in _outputs(network, training.epoch(rng), training.examples, device):
                loss = _loss(outputs, offsets)
                network.zero_grad()
                loss.backward()
                if recipe.annealed:
                    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                rate = next(rates)
                for optimiser in optimisers:
                    optimiser.param_groups[0]["lr"] = rate
                    optimiser.step()
                total += loss.detach()
            error, accuracy = _validate(
                network, _outputs(network, held_out, validation.examples, device), offsets
            )
            train_loss = float(total) / len(training)
            history.append(
                {"train_loss": train_loss, "validation_loss": error, "validation_accuracy": accuracy}
            )
            # Accuracy says little of the rare neutral stretches that a genome's scan must get right.
            merit = (0.0 if architecture.wide else accuracy, -error)
            if epoch >= int(recipe.unsettled * epochs) and merit > best:
                best, best_epoch = merit, epoch + 1
                kept = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
    about = {"simulations": len(examples), "seed": seed, "best_epoch": best_epoch, "epochs": history}
    return Trained(architecture, examples.classes, examples.folded, spacing, about, kept)


def _split(
    examples: Examples, architecture: Architecture, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Indices to train on and to validate on, with the same share of each class."""
    cohorts = np.unique(examples.cohorts)
    if architecture.wide and len(cohorts) > 1:
        count = min(max(1, round(VALIDATION_SHARE * len(cohorts))), VALIDATION_COHORTS)
        held = np.isin(examples.cohorts, rng.permutation(cohorts)[:count])
        return np.flatnonzero(~held), np.flatnonzero(held)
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


def _optimisers(network: torch.nn.Module, architecture: Architecture) -> list[torch.optim.Optimizer]:
    """Adam, but Muon for the inner matrices of a network that reads haplotypes."""
    named = dict(network.named_parameters())
    inner = [name for name, values in named.items() if values.ndim == 2 and not name.startswith("output")]
    matrices = [named.pop(name) for name in inner if architecture.haplotypes]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(named.values(), fused=True)]
    if matrices:
        optimisers.append(Muon(matrices))
    return optimisers


def _learning_rates(recipe: Recipe, steps: int) -> list[float]:
    done = (np.arange(steps) + 0.5) / steps
    shape = np.minimum(done / 0.1, (1 - done) / 0.9) if recipe.annealed else np.ones(steps)
    return (recipe.learning_rate * shape).tolist()


class _Outputs(NamedTuple):
    """A row for each output of the network."""

    logits: torch.Tensor
    label: torch.Tensor
    weight: torch.Tensor
    sweep: torch.Tensor  # as in Examples


def _outputs(
    network: torch.nn.Module, minibatches: Iterable[Minibatch], examples: Examples, device: str
) -> Iterator[_Outputs]:
    for inputs, label, weight, region in minibatches:
        logits = network(*(torch.from_numpy(values).to(device) for values in inputs))
        answers = label, weight, examples.sweeps[region].astype(np.float32)
        yield _Outputs(logits.flatten(0, 1), *(torch.from_numpy(v).to(device).flatten(0, 1) for v in answers))


def _loss(outputs: _Outputs, offsets: torch.Tensor) -> torch.Tensor:
    logits, label, weight, sweep = outputs
    classes, descriptions = logits.tensor_split([len(offsets)], dim=1)
    each = weight * functional.cross_entropy(classes + offsets, label, reduction="none")
    if descriptions.numel():
        binary = partial(functional.binary_cross_entropy_with_logits, reduction="none")
        kind = functional.cross_entropy(descriptions[:, KINDS], sweep[:, 0].long(), reduction="none")
        described = weight * (kind + binary(descriptions[:, CARRIERS], sweep[:, 1]))
        placed = torch.where(weight > 0, weight, 1) * binary(descriptions[:, AT_CORE], (weight > 0).float())
        each = each + DESCRIPTION_WEIGHT * (label > 0) * (described + placed)
    # Divided by the outputs, not by their weights, which would rescale each minibatch by its mix of classes.
    return each.mean()


@torch.no_grad()
def _validate(
    network: torch.nn.Module, batches: Iterable[_Outputs], offsets: torch.Tensor
) -> tuple[float, float]:
    """The loss, and the mean over classes of the share that is right."""
    network.eval()
    outputs = _Outputs(*map(torch.cat, zip(*batches, strict=True)))
    right = outputs.logits[:, : len(offsets)].argmax(1) == outputs.label
    members = ((outputs.label == label) & (outputs.weight > 0) for label in range(len(offsets)))
    shares = torch.stack([right[chosen].float().mean() for chosen in members])
    return float(_loss(outputs, offsets)), float(shares.nanmean())
