"""The HTML report's figure for one question: diverging Likert bars, and each mean with its interval."""

import io
import warnings

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from reenact.plumbing.wording import plain
from study.design.plan import SCORES
from study.report.analysis import Finding

_COLOURS = ("#b35806", "#f1a340", "#d4d4d8", "#67a9cf", "#2166ac")  # orange to blue, for the colour-blind too
_TEXT = {"svg.fonttype": "none", "svg.hashsalt": "report", "text.parse_math": False, "font.size": 9}


def plot(finding: Finding, scale: list[str]) -> str:
    """An SVG element."""
    rows = [row for row in finding.table if row.n][::-1]
    shares, places = np.array([row.shares for row in rows]), np.arange(len(rows))
    starts = shares.cumsum(1) - shares - (shares[:, :2].sum(1) + shares[:, 2] / 2)[:, None]
    # The browser draws the text, so a letter that matplotlib's font lacks is no matter.
    with matplotlib.rc_context(_TEXT), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = Figure((10, 1.2 + 0.3 * len(rows)), layout="constrained")
        bars, means = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        drawn = [bars.barh(places, shares[:, i], 0.7, starts[:, i], color=colour) for i, colour in enumerate(_COLOURS)]
        bars.axvline(0, color="#475569", linewidth=0.7)
        bars.set_yticks(places, [plain(row.method)[:50] for row in rows])
        bars.set(xlim=(-1, 1), ylim=(-0.6, len(rows) - 0.4), xlabel="Share of ratings")
        bars.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
        spans = [(place, row.ci_low, row.ci_high) for place, row in enumerate(rows) if row.ci_low is not None]
        means.hlines(*np.array(spans).reshape(-1, 3).T, color=_COLOURS[-1])
        means.plot([row.participant_mean for row in rows], places, "o", color=_COLOURS[-1], markersize=4)
        means.set(xlim=(0.9, 5.1), xticks=SCORES, xlabel="Participant mean, with its 95 % interval")
        means.grid(axis="x", color="#e2e8f0")
        labels = [f"{score} {plain(label)}" for score, label in zip(SCORES, scale, strict=True)]
        figure.legend(drawn, labels, loc="outside upper center", ncols=len(SCORES), frameon=False)
        figure.savefig(
            text := io.StringIO(), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
