"""Principal components of the samples, from features that arrive a block at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

# Above this many samples, their matrix of products is never formed.
_EXACT_SAMPLES = 512
# Spare directions and passes of the subspace iteration (Halko, Martinsson and Tropp 2011).
_SPARE, _PASSES = 20, 5


@dataclass(frozen=True)
class Components:
    scores: np.ndarray  # (samples, k), whitened: each column has mean 0 and variance 1
    variance: np.ndarray  # (k,), share of the total


def principal_components(
    blocks: Callable[[], Iterable[np.ndarray]], samples: int, count: int, seed: int = 1
) -> Components:
    """Up to `count` components. `blocks()` yields float32 (features, samples) with centred rows."""
    if samples <= _EXACT_SAMPLES:
        products = np.zeros((samples, samples))
        for block in blocks():
            products += block.T @ block
        total = products.trace()
        values, vectors = np.linalg.eigh(products)
    else:
        image = np.random.default_rng(seed).standard_normal((samples, count + _SPARE))
        for _ in range(_PASSES):
            basis = np.linalg.qr(image)[0].astype(np.float32)
            image, total = np.zeros(basis.shape), 0.0
            for block in blocks():
                image += block.T @ (block @ basis)
                total += float(np.vdot(block, block))
        values, rotation = np.linalg.eigh(basis.T @ image)
        vectors = basis @ rotation
    kept = np.flatnonzero(values > 1e-6 * max(total, 1e-6))[::-1][:count]
    scores = vectors[:, kept] * np.sqrt(samples - 1)
    # The sign is arbitrary; the longer tail goes up, which does not depend on the samples' order.
    scores *= np.where((scores**3).sum(0) < 0, -1, 1)
    return Components(scores, values[kept] / max(total, 1e-6))


def components_of(values: np.ndarray, count: int) -> Components:
    """Components of one block."""
    return principal_components(lambda: [values], values.shape[1], count)


def outstanding_axes(values: np.ndarray, limit: int) -> np.ndarray:
    """Scores (samples, k) of the leading components that stand clear of the later ones, which are noise."""
    found = components_of(values, 2 * limit + 1)
    if len(found.variance) < 3:
        return found.scores[:, :0]
    noise = found.variance[len(found.variance) // 2]
    return found.scores[:, : np.count_nonzero(found.variance[:limit] > 1.5 * noise)]
