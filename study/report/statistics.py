"""The study's statistics, as pure functions. Where the data cannot give a figure, it is None."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW

from reenact.plumbing.arrays import Array

# Pairs that differ. SciPy also counts every pattern of signs up to here, but takes a hundred times as long.
_EXACT_UP_TO = 13
# Whoever correlates this well is never flagged: even among good raters, some lie one SD below the mean.
_GOOD_AGREEMENT = 0.7


@dataclass(frozen=True)
class Friedman:
    participants: int
    statistic: float
    degrees_of_freedom: int
    p: float
    kendalls_w: float


def t_interval(values: Array) -> tuple[float, float] | None:
    """The 95 % interval of the mean."""
    if len(values) < 2:
        return None
    low, high = DescrStatsW(values).tconfint_mean()
    return float(low), float(high)


def friedman(table: Array) -> Friedman | None:
    """On (participants, methods), corrected for ties. Unlike SciPy's it takes two methods."""
    count, methods = table.shape
    if count < 2 or methods < 2:
        return None
    ranks = stats.rankdata(table.round(9), axis=1) - (methods + 1) / 2
    spread = np.square(ranks).sum()
    statistic = float((methods - 1) * np.square(ranks.sum(0)).sum() / spread) if spread else 0.0
    p = float(stats.chi2.sf(statistic, methods - 1))
    return Friedman(count, statistic, methods - 1, p, statistic / (count * (methods - 1)))


def wilcoxon(differences: Array) -> tuple[float, float]:
    """The two-sided p of the signed-rank test with zeros dropped, and the rank-biserial correlation."""
    differences = differences.round(9)  # or means that are equal would be ranked by their rounding errors
    moved = differences[differences != 0]
    if not len(moved):
        return 1.0, 0.0
    ranks = stats.rankdata(np.abs(moved))
    total = ranks @ np.sign(moved)
    if len(moved) <= _EXACT_UP_TO:
        signs = 2 * (np.arange(2 ** len(moved))[:, None] >> np.arange(len(moved)) & 1) - 1
        p = np.mean(np.abs(signs @ ranks) >= abs(total))
    else:
        p = stats.wilcoxon(moved).pvalue
    return float(p), float(total / ranks.sum())


def ordinal_alpha(counts: Array) -> float | None:
    """Krippendorff's alpha from (things rated, scores): how many raters gave each thing each score."""
    counts = counts[counts.sum(1) > 1].astype(float)
    totals = counts.sum(0)
    middles = totals.cumsum() - totals / 2
    distance = np.square(middles[:, None] - middles)
    if not (expected := totals @ distance @ totals):
        return None
    observed = ((counts / (counts.sum(1, keepdims=True) - 1)).T @ counts * distance).sum()
    return float(1 - (totals.sum() - 1) * observed / expected)


def agreement_limit(correlations: Array) -> float | None:
    """The correlation with everyone's mean scores at or below which a rater is flagged."""
    if len(correlations) < 3 or np.ptp(correlations) < 1e-9:
        return None
    return float(min(_GOOD_AGREEMENT, correlations.mean() - correlations.std(ddof=1)))
