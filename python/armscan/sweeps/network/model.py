"""An exported model, and its chunked dense inference in ONNX Runtime."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from armscan.core.errors import InputError, is_out_of_memory
from armscan.core.options import SHIPPED
from armscan.core.parallel import ordered_map
from armscan.core.sharing import STEP_SNPS
from armscan.sweeps.network import metadata
from armscan.sweeps.network.architecture import AT_CORE, INPUTS, SPANS, Architecture
from armscan.sweeps.network.background import GenomeBackground
from armscan.sweeps.network.devices import SHIPPED_FILE, open_session, scanning_device
from armscan.sweeps.network.features import COMPANY_SNPS, SnpStretch, features
from armscan.sweeps.network.trained import FORMAT_VERSION, READABLE_FORMATS

# A track has a score every so many SNPs.
TRACK_STEP = STEP_SNPS
# Makes up for the usual chance that a sweep's core is told from its flanks, which is about 1 / e.
_CORE_OFFSET = np.float32(1)
# SNPs a call. On a CPU the layers should stay in cache; a GPU wants to be filled.
CHUNKS = {"fast-nn": 8192, "wide": 16_384, "cuda": 1 << 20}
# Far above any armscan model, and low enough to refuse a genome given by mistake at once.
LARGEST_FILE = 256 << 20


@dataclass(frozen=True)
class ScoreTrack:
    snp: np.ndarray  # (points,) the SNP at the centre of each score
    score: np.ndarray  # (points,) float32 log odds
    descriptions: np.ndarray  # (DESCRIPTIONS, points) logits; no rows unless the network reads haplotypes


class Model:
    def __init__(self, content: bytes, description: dict[str, Any], device: str) -> None:
        self.content, self.description, self.device = content, description, device
        self.architecture = Architecture(**description["architecture"])
        self.classes: list[str] = description["classes"]
        self.folded: bool = description["folded"]
        self._session = open_session(content, device)

    @classmethod
    def open(cls, path: str | Path, device: str = "auto") -> Model:
        """Open an ONNX file, the model.onnx in a stage's folder, or by the word SHIPPED the package's own."""
        device, path = scanning_device(device), Path(path)
        path = SHIPPED_FILE if str(path) == SHIPPED and not path.is_file() else path
        path = path / "model.onnx" if path.is_dir() else path
        advice = "Give a file from armscan export, or from the models folder of a run."
        try:
            with path.open("rb") as handle:
                content = handle.read(min(path.stat().st_size, LARGEST_FILE))
            properties = open_session(content, "cpu").get_modelmeta().custom_metadata_map
            description = json.loads(properties[metadata.KEY])
            version = description["format"]
        # ONNX Runtime's errors share no narrower base class.
        except Exception as error:
            if is_out_of_memory(error):
                raise
            if isinstance(error, OSError):
                raise InputError(f"{path} cannot be read: {error.strerror}. {advice}") from error
            raise InputError(f"{path} is damaged, or is not an armscan model. {advice}") from error
        if version not in READABLE_FORMATS:
            raise InputError(f"{path} has model format {version}, not {FORMAT_VERSION}. Upgrade armscan.")
        if not metadata.is_intact(content, description):
            raise InputError(f"{path} is damaged: it does not match its checksum. {advice}")
        return cls(content, description, device)

    def calibrated(self, calibration: dict[str, Any]) -> bytes:
        """The file of this model with another calibration."""
        graph = metadata.graph_of(self.content, self.description)
        return metadata.described(graph, self.description | {"calibration": calibration})

    def logits(
        self,
        stretch: SnpStretch,
        background: GenomeBackground,
        threads: int | None = 1,
        chunk: int | None = None,
    ) -> np.ndarray:
        """(outputs, positions) for at least one window, at the SNPs of `centres`. The classes come first."""
        shape, snps = self.architecture, len(stretch)
        step, before, after = 1, 0, shape.window - 1
        if shape.wide:
            step, before = shape.step, SPANS[-1] * shape.step + COMPANY_SNPS
            after = before + shape.field
        length = (chunk or CHUNKS["cuda" if self.device == "cuda" else shape.network]) // step * step
        spacing = self.description["spacing"] or background.spacing

        def run(start: int) -> np.ndarray:
            first = max(0, start - before)
            inputs = features(stretch[first : start + length + after], shape, spacing, background.values)
            named = {name: values[None, :, None] for name, values in zip(INPUTS, inputs, strict=False)}
            outputs = self._session.run(None, named)[0][0, :, 0]
            return outputs[:, (start - first) // step : (start - first + length) // step]

        starts = range(0, len(self.centres(snps)) * step, length)
        return np.concatenate(list(ordered_map(run, starts, threads if len(starts) > 1 else 1)), axis=1)

    def centres(self, snps: int) -> range:
        """The SNP at the centre of each output."""
        shape = self.architecture
        if shape.wide:
            return range(shape.step // 2, shape.positions(snps) * shape.step, shape.step)
        return range(shape.window // 2, snps - shape.window + shape.window // 2 + 1)

    def track(self, stretch: SnpStretch, background: GenomeBackground, threads: int | None = 1) -> ScoreTrack:
        """Log odds against the first class, every TRACK_STEP SNPs."""
        logits, descriptions = np.split(self.logits(stretch, background, threads), [len(self.classes)])
        score, centres = log_odds(logits), self.centres(len(stretch))
        if self.architecture.haplotypes:
            # A sweep's flanks are unlike neutral stretches too, so the chance that this is its core counts.
            score = score - np.logaddexp(0, -descriptions[AT_CORE]) + _CORE_OFFSET
        if not self.architecture.wide:
            starts = np.arange(0, len(score), TRACK_STEP)
            score = (np.add.reduceat(score, starts) / np.diff(starts, append=len(score))).astype(np.float32)
        return ScoreTrack(centres.start + TRACK_STEP * np.arange(len(score)), score, descriptions)


def log_odds(logits: np.ndarray) -> np.ndarray:
    """Of any other class against the first, from (classes, ...) logits."""
    return np.logaddexp.reduce(logits[1:], axis=0) - logits[0]
