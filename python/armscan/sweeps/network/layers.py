"""FAST-NN and its wide form, in PyTorch."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from armscan.sweeps.network.architecture import HIDDEN, SPAN_POWER, SPANS, SUMMARY, Architecture


class Trunk(nn.Module):
    """Blocks of convolution, MaxPool(2, 2) and ReLU, then a linear layer and ReLU at each position."""

    def __init__(self, architecture: Architecture, inputs: int, outputs: int) -> None:
        super().__init__()
        shape = (1, architecture.kernel), (1, architecture.stride)
        self.blocks = nn.ModuleList(
            nn.Conv2d(*pair, *shape) for pair in pairwise([inputs, *architecture.widths])
        )
        self.linear = nn.Linear(architecture.channels, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        """(minibatch, channels, snps) to (minibatch, positions, outputs)."""
        # Images one row high, with channels last, take PyTorch's fastest kernels on a CPU.
        hidden = inputs.unsqueeze(2).contiguous(memory_format=torch.channels_last)
        for block in self.blocks:
            hidden = functional.max_pool2d(block(hidden), (1, 2)).relu_()
        return self.linear(hidden.squeeze(2).transpose(1, 2)).relu_()


class FastNN(nn.Module):
    """Classifies one window: (minibatch, 2, window) to (minibatch, 1, classes)."""

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__()
        self.early = architecture.fusion == "early"
        self.trunk = Trunk(architecture, 2 if self.early else 1, HIDDEN)
        self.output = nn.Linear(HIDDEN, classes)
        late = architecture.fusion == "late"
        self.late = nn.Linear(architecture.window - 1, classes, bias=False) if late else None

    def forward(self, windows: Tensor) -> Tensor:
        logits = self.output(self.trunk(windows if self.early else windows[:, 1:]).mean(1))
        if self.late is not None:
            logits = logits + self.late(windows[:, 0, :-1])
        return logits.unsqueeze(1)


class WideFastNN(nn.Module):
    """Scores `every` so many steps of a stretch: (minibatch, 4, snps) to (minibatch, positions, classes).

    The head sees the trunk's means over nested spans to the left and to the right. They are centred,
    so what lies beyond the end of an arm counts as ordinary.
    """

    def __init__(self, architecture: Architecture, classes: int, every: int) -> None:
        super().__init__()
        self.every = every
        self.trunk = Trunk(architecture, len(architecture.inputs), SUMMARY)
        self.centre = nn.BatchNorm1d(SUMMARY, affine=False, momentum=0.02)
        self.hidden = nn.Linear(2 * len(SPANS) * SUMMARY, HIDDEN)
        self.deeper = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, classes)

    def forward(self, stretches: Tensor) -> Tensor:
        summary = self.trunk(stretches)
        summary = self.centre(summary.flatten(0, 1)).view_as(summary)
        widest = SPANS[-1]
        total = functional.pad(summary, (0, 0, widest + 1, widest)).cumsum(1)
        here = torch.arange(widest, widest + summary.shape[1], self.every, device=summary.device)
        shifts = torch.tensor([side * span for span in SPANS for side in (-1, 1)], device=summary.device)
        ends = total.index_select(1, (here[:, None] + shifts).flatten()).unflatten(1, (len(here), -1))
        scale = shifts.sign() / shifts.abs() ** SPAN_POWER
        sides = (ends - total.index_select(1, here)[:, :, None]) * scale[:, None]
        return self.output(self.deeper(self.hidden(sides.flatten(2)).relu_()).relu_())


def build_network(architecture: Architecture, classes: int = 2, every: int = 1) -> nn.Module:
    return WideFastNN(architecture, classes, every) if architecture.wide else FastNN(architecture, classes)
