"""FAST-NN and its wide forms, in PyTorch."""

from functools import lru_cache
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from armscan.core.sharing import CHANNELS
from armscan.sweeps.network.architecture import (
    CONTEXT,
    DESCRIPTIONS,
    HIDDEN,
    MIXED,
    SPAN_POWER,
    SPANS,
    SUMMARY,
    WIDER_HIDDEN,
    WIDER_SUMMARY,
    Architecture,
)
from armscan.sweeps.network.background import BACKGROUND_VALUES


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


class Surroundings(nn.BatchNorm1d):
    """At `every` so many steps, the sums of a summary over nested spans to the left and to the right.

    The summary is centred first, so what lies beyond the end of an arm counts as ordinary.
    """

    def __init__(self, channels: int, every: int) -> None:
        super().__init__(channels, affine=False, momentum=0.02)
        self.every, self.outputs = every, 2 * len(SPANS) * channels

    def forward(self, input: Tensor) -> Tensor:
        """(minibatch, steps, channels) to (minibatch, positions, outputs)."""
        summary = super().forward(input.flatten(0, 1)).view_as(input)
        sums = _span_weights(summary.shape[1], self.every, summary.device) @ summary
        return sums.reshape(len(summary), -1, self.outputs)


@lru_cache(8)
def _span_weights(steps: int, every: int, device: torch.device) -> Tensor:
    """(positions * spans, steps): each row picks out and scales one span beside one position."""
    offset = torch.arange(steps) - torch.arange(0, steps, every)[:, None]
    rows = [
        ((first <= offset) & (offset < first + span)) / span**SPAN_POWER
        for span in SPANS
        for first in (-span, 0)
    ]
    return torch.stack(rows, 1).flatten(0, 1).to(device)


class WideFastNN(nn.Module):
    """Scores `every` so many steps of a stretch: (minibatch, 4, snps) to (minibatch, positions, classes)."""

    def __init__(self, architecture: Architecture, classes: int, every: int) -> None:
        super().__init__()
        self.trunk = Trunk(architecture, len(architecture.inputs), SUMMARY)
        self.centre = Surroundings(SUMMARY, every)
        self.hidden = nn.Linear(self.centre.outputs, HIDDEN)
        self.deeper = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, classes)

    def forward(self, stretches: Tensor) -> Tensor:
        hidden = self.hidden(self.centre(self.trunk(stretches))).relu_()
        return self.output(self.deeper(hidden).relu_())


class HaplotypeFastNN(nn.Module):
    """The wide network with haplotype sharing beside its trunk.

    The background sets a gain and an offset for each unit of two layers. So one network serves cohorts in
    which the same inputs mean different things.
    """

    def __init__(self, architecture: Architecture, classes: int, every: int) -> None:
        super().__init__()
        self.trunk = Trunk(architecture, len(architecture.inputs), SUMMARY)
        self.context = nn.Linear(BACKGROUND_VALUES, CONTEXT)
        self.mixed, self.mixed_tuning = nn.Linear(SUMMARY + CHANNELS, MIXED), nn.Linear(CONTEXT, 2 * MIXED)
        self.summary = nn.Linear(MIXED, WIDER_SUMMARY)
        self.centre = Surroundings(WIDER_SUMMARY, every)
        self.hidden = nn.Linear(self.centre.outputs, WIDER_HIDDEN)
        self.hidden_tuning = nn.Linear(CONTEXT, 2 * WIDER_HIDDEN)
        self.deeper = nn.Linear(WIDER_HIDDEN, WIDER_HIDDEN)
        self.output = nn.Linear(WIDER_HIDDEN, classes + DESCRIPTIONS)

    def forward(self, stretches: Tensor, sharing: Tensor, background: Tensor) -> Tensor:
        context = self.context(background.transpose(1, 2)).relu_()

        def tuned(values: Tensor, tuning: nn.Module) -> Tensor:
            gain, offset = tuning(context).chunk(2, dim=2)
            return torch.addcmul(offset, values, 1 + gain).relu_()

        mixed = self.mixed(torch.cat([self.trunk(stretches), sharing.transpose(1, 2)], dim=2))
        summary = self.summary(tuned(mixed, self.mixed_tuning)).relu_()
        hidden = tuned(self.hidden(self.centre(summary)), self.hidden_tuning)
        return self.output(self.deeper(hidden).relu_())


def build_network(architecture: Architecture, classes: int = 2, every: int = 1) -> nn.Module:
    if not architecture.wide:
        return FastNN(architecture, classes)
    return (HaplotypeFastNN if architecture.haplotypes else WideFastNN)(architecture, classes, every)
