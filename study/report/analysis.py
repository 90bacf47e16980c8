"""From ratings to everything that a report shows."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from study.design.plan import SCORES
from study.report import statistics
from study.report.ratings import KEYS, UNFINISHED, Ratings

MOST_PAIRED = 100  # methods; beyond this the pairs run to many thousands
Keep = Literal["finished", "unfinished", "everyone"]


@dataclass(frozen=True, kw_only=True)
class Row:
    """One method in Table I."""

    method: str
    sat_out: bool = False
    n: int = 0
    participants: int = 0
    shares: list[float] | None = None
    weighted_average: float | None = None  # over all ratings, as in the paper
    participant_mean: float | None = None  # the mean of each participant's mean, and the interval's centre
    ci_low: float | None = None
    ci_high: float | None = None

    def shares_or_blanks(self) -> list[float | None]:
        return [self.shares[i] if self.shares else None for i in range(len(SCORES))]


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    participants: int
    difference: float
    p: float
    p_holm: float
    rank_biserial: float


@dataclass(frozen=True)
class Finding:
    question: str
    table: list[Row]
    friedman: statistics.Friedman | None
    pairs: list[Pair]
    krippendorff_alpha: float | None


@dataclass(frozen=True, kw_only=True)
class Analysis:
    scale: list[str]
    findings: list[Finding]
    counts: dict[str, int]  # started = finished + unfinished; finished - excluded + unfinished_included = included
    demographics: dict[str, dict[str, int]]  # of those included
    excluded: dict[str, str]  # the reason for each participant who has finished and is left out
    unfinished: dict[str, str]  # the same for those who are left out and have not finished
    kept_anyway: dict[str, str]  # the same for those whom the plan would leave out
    flagged: dict[str, float | None]  # the correlation with the mean scores; None for one score throughout
    flag_limit: float | None
    repeated: int  # ratings of something that the same participant had rated already


def analyse(ratings: Ratings, keep: Keep = "finished") -> Analysis:
    """`keep` may widen the plan's choice to unfinished participants who broke no rule, or to everyone."""
    reasons = ratings.people.exclusion.astype(str)
    kept = reasons.isin(["", UNFINISHED] if keep == "unfinished" else [""]) | (keep == "everyone")
    kept &= (reasons == "") | reasons.index.isin(ratings.rows.participant)  # some stop before their first rating
    rows = ratings.rows[ratings.rows.participant.isin(reasons.index[kept])]
    unfinished = reasons.str.startswith(UNFINISHED)
    counts = {
        "planned": ratings.planned,
        "started": len(reasons),
        "finished": int((~unfinished).sum()),
        "unfinished": int(unfinished.sum()),
        "withdrawn": ratings.withdrawn,
        "excluded": int((~kept & ~unfinished).sum()),
        "unfinished_included": int((kept & unfinished).sum()),
        "included": int(kept.sum()),
        "ratings": len(rows),
    }
    answers = ratings.people[kept].drop(columns="exclusion").fillna("").replace("", "not given")
    flagged, flag_limit = _flagged(rows)
    return Analysis(
        scale=ratings.scale,
        findings=[_finding(question, rows[rows.question == question], ratings) for question in ratings.questions],
        counts={name: count for name, count in counts.items() if count is not None},
        demographics={name: answers[name].value_counts().sort_index().to_dict() for name in answers},
        excluded=reasons[~kept & ~unfinished].to_dict(),
        unfinished=reasons[~kept & unfinished].to_dict(),
        kept_anyway=reasons[kept & (reasons != "")].to_dict(),
        flagged=flagged,
        flag_limit=flag_limit,
        repeated=int(rows.duplicated(KEYS).sum()),
    )


def _finding(question: str, rows: pd.DataFrame, ratings: Ratings) -> Finding:
    by_method = dict(list(rows.groupby("method")))
    table = [
        _row(method, by_method[method])
        if method in by_method
        else Row(method=method, sat_out=(question, method) in ratings.sat_out)
        for method in ratings.methods
    ]
    if rows.empty:
        return Finding(question, table, None, [], None)
    means = rows.groupby(["participant", "method"]).score.mean().unstack()[[row.method for row in table if row.n]]
    counts = rows.drop_duplicates(KEYS).groupby(["stimulus", "method", "score"]).size().unstack(fill_value=0)
    overall, alpha = statistics.friedman(means.dropna().to_numpy()), statistics.ordinal_alpha(counts.to_numpy())
    return Finding(question, table, overall, _pairs(means), alpha)


def _row(method: str, rows: pd.DataFrame) -> Row:
    means = rows.groupby("participant").score.mean().to_numpy()
    low, high = statistics.t_interval(means) or (None, None)
    return Row(
        method=method,
        n=len(rows),
        participants=len(means),
        shares=[float((rows.score == score).mean()) for score in SCORES],
        weighted_average=float(rows.score.mean()),
        participant_mean=float(means.mean()),
        ci_low=low,
        ci_high=high,
    )


def _pairs(means: pd.DataFrame) -> list[Pair]:
    """Each pair of methods, on the participants who rated both."""
    columns = {name: means[name].to_numpy() for name in means} if means.shape[1] <= MOST_PAIRED else {}
    paired = {(a, b): (gaps := columns[a] - columns[b])[~np.isnan(gaps)] for a, b in combinations(columns, 2)}
    if not (tests := {names: statistics.wilcoxon(gaps) for names, gaps in paired.items() if len(gaps) > 1}):
        return []
    adjusted = multipletests([p for p, _ in tests.values()], method="holm")[1]
    return [
        Pair(*names, len(paired[names]), float(paired[names].mean()), p, float(holm), effect)
        for (names, (p, effect)), holm in zip(tests.items(), adjusted, strict=True)
    ]


def _flagged(rows: pd.DataFrame) -> tuple[dict[str, float | None], float | None]:
    """The raters whose scores do not follow everyone's mean score for each thing rated."""
    own = rows.score.to_numpy(float)
    everyone = rows.groupby(["question", "stimulus", "method"]).score.transform("mean").to_numpy(float)
    judged = {
        name: at
        for name, at in rows.groupby("participant").indices.items()
        if len(at) >= 3 and np.ptp(everyone[at]) > 1e-9
    }
    correlations = {
        name: float(np.corrcoef(own[at], everyone[at])[0, 1]) for name, at in judged.items() if np.ptp(own[at])
    }
    limit = statistics.agreement_limit(np.array(list(correlations.values())))
    low: dict[str, float | None] = {name: r for name, r in correlations.items() if limit is not None and r <= limit}
    return low | {name: None for name in judged if name not in correlations}, limit
