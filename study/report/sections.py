"""An analysis as titled tables of plain text, which every format for people then sets in its own way."""

from dataclasses import dataclass, field

from study.design.plan import SCORES
from study.report.analysis import MOST_PAIRED, Analysis, Finding, Row

FIRST_TITLE = "Scores (Table I)"
_NONE = "-"


@dataclass(frozen=True)
class Section:
    title: str
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: int = 1  # the columns at the left that hold names; the rest hold figures


def _number(value: float | None, digits: int = 2) -> str:
    return _NONE if value is None else f"{value:z.{digits}f}"


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _moved(row: Row) -> bool:
    return _number(row.participant_mean) != _number(row.weighted_average)


def _table(analysis: Analysis) -> Section:
    rows = [(finding.question, row) for finding in analysis.findings for row in finding.table]
    centres = any(_moved(row) for _, row in rows)
    means = ["Weighted average", "Participant mean"] if centres else ["Weighted average"]
    header = ["Question", "Method", "n", *map(str, SCORES), *means, "95 % interval"]
    lines = []
    for question, row in rows:
        figures = [*row.shares_or_blanks(), row.weighted_average]
        if centres:
            figures.append(row.participant_mean)
        interval = _NONE if row.ci_low is None else f"{_number(row.ci_low)} to {_number(row.ci_high)}"
        cells = [str(row.n), *map(_number, figures), interval]
        lines.append([question, row.method, *(["x"] * len(cells) if row.sat_out else cells)])
    notes = [
        "Shares of each score: "
        + ", ".join(f"{score} {label}" for score, label in zip(SCORES, analysis.scale, strict=True))
        + ".",
        "The weighted average is over all included ratings. The interval is Student's t over each participant's mean.",
    ]
    if centres:
        notes.append("The data are unbalanced, so the interval's centre is the participant mean.")
    if any(row.sat_out for _, row in rows):
        notes.append("x: the method sat this question out.")
    if analysis.repeated:
        notes.append(f"Repeats of a rating by the same participant are counted: {analysis.repeated} in all.")
    if not analysis.counts["ratings"]:
        notes = ["There are no ratings to include yet."]
        if analysis.excluded or analysis.unfinished:
            notes.append("Everyone so far is left out, for the reasons below. --no-exclusions includes them.")
    return Section(FIRST_TITLE, header, lines, notes, 2)


def _tests(finding: Finding) -> Section:
    notes = ["Friedman's test needs two methods, and two participants who rated every method."]
    if test := finding.friedman:
        p = _p(test.p) if test.p < 0.001 else f"= {_p(test.p)}"
        notes = [
            f"Friedman: chi-squared({test.degrees_of_freedom}) = {test.statistic:.2f}, p {p}, "
            f"Kendall's W = {test.kendalls_w:.3f}, on {test.participants} participants."
        ]
    if finding.pairs:
        differ = sum(pair.p_holm < 0.05 for pair in finding.pairs)
        notes.append(f"Paired Wilcoxon with Holm's correction: {differ} of {len(finding.pairs)} pairs differ at 0.05.")
    elif sum(row.n > 0 for row in finding.table) > MOST_PAIRED:
        notes.append(f"Pairs are not tested for more than {MOST_PAIRED} methods.")
    if (alpha := finding.krippendorff_alpha) is None:
        notes.append("Krippendorff's alpha needs clips with two ratings, and scores that vary.")
    else:
        notes.append(f"Agreement: ordinal Krippendorff alpha = {alpha:.3f}.")
    rows = [
        [p.first, p.second, str(p.participants), _number(p.difference), _p(p.p), _p(p.p_holm), _number(p.rank_biserial)]
        for p in finding.pairs
    ]
    header = ["First", "Second", "n", "Difference", "p", "Holm p", "Rank-biserial r"]
    return Section(f"Tests: {finding.question}", header, rows, notes, 2)


def _counted(counts: dict[str, int]) -> list[str]:
    """Each sentence is a sum that the reader can check."""
    said = ["{started} started: {finished} finished, and {unfinished} still rating or stopped early."]
    if early := counts["unfinished_included"]:
        said.append("{included} included: {rest} who finished, and {unfinished_included} who did not.")
    said.append("Of the {finished} who finished: {rest} included, and {excluded} excluded.")
    if counts.get("withdrawn"):
        said.append("{withdrawn} more withdrew or had their answers deleted.")
    if "planned" in counts:
        said.append("The plan is for {planned}.")
    return [" ".join(said).format(**counts, rest=counts["included"] - early)]


def _people(analysis: Analysis) -> Section:
    notes = _counted(analysis.counts)
    for name, answers in analysis.demographics.items():
        if answers:
            notes.append(f"{name.capitalize()}: " + ", ".join(f"{text} ({n})" for text, n in answers.items()) + ".")
    rows = [[name, "excluded", reason] for name, reason in analysis.excluded.items()]
    rows += [[name, "not included", reason] for name, reason in analysis.unfinished.items()]
    rows += [[name, "kept against the plan", reason] for name, reason in analysis.kept_anyway.items()]
    for name, r in analysis.flagged.items():
        why = f"r = {_number(r)} with the mean scores, at most {_number(analysis.flag_limit)}"
        rows.append([name, "flagged and kept", "one score throughout" if r is None else why])
    return Section("Participants", ["Participant", "Status", "Reason"], rows, notes, 3)


def sections(analysis: Analysis) -> list[Section]:
    tests = [_tests(finding) for finding in analysis.findings if any(row.n for row in finding.table)]
    return [_table(analysis), *tests, _people(analysis)]
