"""Tests of karyotypes against a trait, in which kinship and ancestry are allowed for."""

from dataclasses import dataclass

import numpy as np

# The shares of the variance that kinship is tried with.
_HERITABILITIES = np.r_[0, 1 / (1 + np.exp(-np.linspace(-5, 5, 21)))]
# An axis of kinship is ancestry if it has this many times the variance that sampling alone gives the first.
_ANCESTRY_EXCESS, _MOST_AXES = 1.3, 20


@dataclass(frozen=True)
class Kinship:
    """Its eigenvalues, falling, and their eigenvectors. Those beyond the number of SNPs are 0, and left
    out.
    """

    values: np.ndarray
    vectors: np.ndarray  # (samples, values)
    snps: int

    @classmethod
    def of(cls, rows: np.ndarray) -> Kinship:
        """From (snps, samples) centred rows of length 1."""
        snps, samples = rows.shape
        values, vectors = np.linalg.eigh(rows.T @ rows if samples <= snps else rows @ rows.T)
        kept = np.flatnonzero(values > 1e-4 * values.mean())[::-1]
        vectors = vectors[:, kept] if samples <= snps else rows.T @ vectors[:, kept] / np.sqrt(values[kept])
        return cls(values[kept].astype(float) * samples / snps, vectors.astype(float), snps)

    @property
    def ancestry(self) -> np.ndarray:
        """(samples, axes): those above the limit of Marchenko and Pastur."""
        samples = len(self.vectors)
        limit = _ANCESTRY_EXCESS * (1 + np.sqrt(samples / self.snps)) ** 2 * min(np.median(self.values), 1)
        return self.vectors[:, : min(np.count_nonzero(self.values > limit), _MOST_AXES, samples // 10)]

    def whitened(self, columns: np.ndarray, heritability: float) -> np.ndarray:
        """(samples, k) `columns` made independent, if kinship gives this share of their variance."""
        scale, rest = (heritability * self.values + 1 - heritability) ** -0.5, (1 - heritability) ** -0.5
        return rest * columns + self.vectors @ ((scale - rest)[:, None] * (self.vectors.T @ columns))

    def log_determinant(self, heritability: float) -> float:
        rest = (len(self.vectors) - len(self.values)) * np.log(1 - heritability)
        return float(np.log(heritability * self.values + 1 - heritability).sum() + rest)


def mixed_model_test(share: np.ndarray, trait: np.ndarray, kinship: Kinship) -> tuple[float, float]:
    """The effect of the first of the (samples, columns) `trait` on `share`, and p of an F test of them all.

    The axes of ancestry are covariates, and kinship's part of the variance is fitted by restricted
    likelihood.
    """
    from scipy.special import fdtrc

    samples, tested = trait.shape
    covariates = np.column_stack([np.ones(samples), kinship.ancestry])
    columns = np.column_stack([covariates, (trait - trait.mean(0)) / trait.std(0), share - share.mean()])
    freedom = samples - columns.shape[1] + 1
    if freedom < 1 or not share.std():
        return np.nan, np.nan

    def fitted(heritability: float) -> tuple[float, np.ndarray]:
        whitened = kinship.whitened(columns, heritability)
        root = np.asarray(np.linalg.qr(whitened, "r"))
        scales = np.log(np.maximum(abs(root.diagonal()), 1e-12))
        return kinship.log_determinant(heritability) + 2 * scales[:-1].sum() + 2 * freedom * scales[-1], root

    root, own = min(map(fitted, _HERITABILITIES), key=lambda fit: fit[0])[1], slice(-1 - tested, -1)
    effect = np.linalg.lstsq(root[own, own], root[own, -1])[0][0] / trait[:, 0].std()
    ratio = np.square(root[own, -1]).mean() / max(root[-1, -1] ** 2 / freedom, 1e-300)
    return float(effect), float(fdtrc(tested, freedom, ratio))


def drift_test(
    share: np.ndarray, trait: np.ndarray, kinship: Kinship, snps: np.ndarray
) -> tuple[float, float]:
    """The same for a trait that differs only between populations, of which ancestry would leave nothing.

    Here p is the share of `snps` (snps, samples), which `kinship` has not seen, that follow the trait as
    closely.
    """
    heritability = kinship.snps / (kinship.snps + len(share))
    basis, root = np.linalg.qr(kinship.whitened(np.column_stack([np.ones(len(share)), trait]), heritability))
    whitened = kinship.whitened(np.vstack([share, snps]).T, heritability)
    along = basis.T @ whitened
    r2 = np.square(along[1:]).sum(0) / np.maximum(np.square(whitened).sum(0) - along[0] ** 2, 1e-12)
    return float(np.linalg.lstsq(root, along[:, 0])[0][1]), float(np.mean(r2 >= r2[0]))
