"""The shape of a network, which training, export and the scan all follow."""

from dataclasses import dataclass, replace

from armscan.core.errors import InputError

# The inputs of a graph. Only a network that reads haplotypes has more than the first.
INPUTS = ("features", "sharing", "background")
WIDE_INPUTS = ("log_distance", "frequency", "log_odds", "company")
FUSIONS = ("early", "late", "none")
HIDDEN = 32
# The wide network's summary of each step, and how many steps it averages on either side of a position.
SUMMARY = 16
SPANS = (2, 8, 32, 128)
# Sums over a span are divided by span ** this: between a mean and a z score, as neighbours are linked.
SPAN_POWER = 0.75
# With haplotypes, it has layers of these widths: for the background, at each step, for the summary, and in
# the head.
CONTEXT, MIXED, WIDER_SUMMARY, WIDER_HIDDEN = 48, 64, 32, 96
# After its classes it then gives logits that describe a sweep: for each of its three kinds, for the favoured
# allele's frequency, and for this place being its core and not a flank.
DESCRIPTIONS = 5
KINDS, CARRIERS, AT_CORE = slice(0, 3), 3, 4


@dataclass(frozen=True)
class Architecture:
    """The defaults are the paper's FAST-NN."""

    network: str = "fast-nn"
    layers: int = 3
    channels: int = 80
    kernel: int = 2
    stride: int = 1
    window: int = 128  # SNPs that FAST-NN classifies
    fusion: str = "early"  # where distances enter: as a channel, at the last layer, or not at all
    haplotypes: bool = False  # whether the wide network also reads haplotype sharing and the background

    @classmethod
    def named(cls, network: str, **shape: int | str | None) -> Architecture:
        """A network by name, with any of FAST-NN's shape changed, checked for sense."""
        changes = {name: value for name, value in shape.items() if value is not None}
        if network == "wide":
            if changes:
                raise InputError(f"--{next(iter(changes))} shapes FAST-NN only. Add --network fast-nn.")
            return cls("wide", channels=32)
        chosen = cls(**changes)  # type: ignore[arg-type]
        if chosen.fusion not in FUSIONS:
            raise InputError(f"--fusion is {chosen.fusion!r}. Give one of {', '.join(FUSIONS)}.")
        if min(chosen.layers, chosen.channels, chosen.kernel, chosen.stride) < 1 or not chosen.fits:
            raise InputError(
                f"{chosen.layers} layers of {chosen.channels} channels, kernel {chosen.kernel} and stride "
                f"{chosen.stride} do not fit a window of {chosen.window} SNPs. Widen it, or use fewer layers."
            )
        return chosen

    def with_haplotypes(self) -> Architecture:
        """The wide network that reads haplotypes. Those leave its trunk less to do, so that is narrower."""
        return replace(self, haplotypes=True, channels=16) if self.wide else self

    @property
    def wide(self) -> bool:
        return self.network == "wide"

    @property
    def inputs(self) -> tuple[str, ...]:
        return WIDE_INPUTS if self.wide else ("distance", "frequency")

    @property
    def widths(self) -> list[int]:
        """Channels by layer. The wide network halves the first, which runs at every SNP and costs most."""
        return [self.channels // 2 if self.wide else self.channels] + [self.channels] * (self.layers - 1)

    @property
    def step(self) -> int:
        """SNPs between neighbouring outputs of the trunk."""
        return (2 * self.stride) ** self.layers

    @property
    def field(self) -> int:
        """SNPs that one output of the trunk depends on."""
        return 1 + (self.kernel - 1 + self.stride) * sum((2 * self.stride) ** i for i in range(self.layers))

    @property
    def fits(self) -> bool:
        return self.field <= self.window

    def positions(self, snps: int) -> int:
        """Outputs of the trunk over so many SNPs."""
        return (snps - self.field) // self.step + 1
