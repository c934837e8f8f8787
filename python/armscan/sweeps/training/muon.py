"""The Muon optimiser (Jordan et al. 2024), which steps along the orthogonal matrix nearest to the momentum.

It halves the training that the wide network needs. PyTorch's own works in bfloat16, which on most CPUs takes
seven times as long as this, and as long as the rest of a step.
"""

from collections.abc import Iterable

import torch

MOMENTUM, WEIGHT_DECAY = 0.95, 0.02
# The coefficients of the Newton-Schulz iteration, which takes every singular value to about 1.
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = _orthogonalised(matrix.grad.lerp(momentum, MOMENTUM))
            # At this length a step is about as long as Adam's, so that one learning rate serves both.
            length = 0.2 * max(matrix.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * WEIGHT_DECAY).sub_(direction, alpha=group["lr"] * length)


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = _LINEAR * matrix + (_CUBIC * square + _QUINTIC * square @ square) @ matrix
    return matrix
