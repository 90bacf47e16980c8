"""The report's formats. Names come from users, so each format escapes them in its own way."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import asdict
from html import escape
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from reenact.plumbing.wording import plain
from study.design.plan import SCORES
from study.report.analysis import Analysis
from study.report.sections import FIRST_TITLE, Section, sections
from study.report.spreadsheet import spreadsheet_text

TITLE = "Study report"
_CSV_HEADER = ["question", "method", "n", *(f"share_{s}" for s in SCORES), "weighted_average", "ci_low", "ci_high"]
_LATEX_START = f"% {TITLE}. It needs \\usepackage{{booktabs}}."
_HTML_START = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{TITLE}</title>'
_OPENINGS = (
    f"{TITLE}\n\n{FIRST_TITLE}\n",
    f"# {TITLE}\n\n## {FIRST_TITLE}\n",
    f"{_LATEX_START}\n",
    ",".join(_CSV_HEADER) + "\n",
    f'{{\n "title": "{TITLE}",\n "scale": [',
    _HTML_START,
)
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {"[": "{[}", "*": "{*}", "\\": r"\textbackslash{}", "|": r"\textbar{}"}
_LATEX |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}", ">": r"\textgreater{}"}
_STYLE = """
body { max-width: 62em; margin: 2em auto; padding: 0 1em; font: 15px/1.45 system-ui, sans-serif; color: #1e293b; }
div { overflow-x: auto; } svg { max-width: 100%; height: auto; } p { margin: 0.4em 0; }
table { margin: 0.6em 0; border-collapse: collapse; border-block: 2px solid; font-variant-numeric: tabular-nums; }
th { border-bottom: 1px solid; } th, td { padding: 0.2em 0.7em; text-align: right; } .name { text-align: left; }
"""


def _terminal(analysis: Analysis) -> str:
    console = Console(
        file=(text := io.StringIO()), width=10_000, markup=False, highlight=False, emoji=False, no_color=True
    )
    console.print(TITLE)
    for section in sections(analysis):
        console.print(f"\n{plain(section.title)}")
        if section.rows:
            columns = (
                Column(h, justify="left" if i < section.names else "right") for i, h in enumerate(section.header)
            )
            table = Table(*columns, box=box.MARKDOWN, show_edge=False)
            for row in section.rows:
                table.add_row(*map(plain, row))
            console.print(table)
        console.print(*map(plain, section.notes), sep="\n")
    return text.getvalue()


def _markdown(analysis: Analysis) -> str:
    def text(value: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", plain(value))

    blocks = [f"# {TITLE}"]
    for section in sections(analysis):
        rule = ["---" if i < section.names else "--:" for i in range(len(section.header))]
        table = "\n".join(f"| {' | '.join(map(text, row))} |" for row in (section.header, rule, *section.rows))
        blocks.append(f"## {text(section.title)}")
        if section.rows:
            blocks.append(table)
        blocks += map(text, section.notes)
    return "\n\n".join(blocks) + "\n"


def _latex(analysis: Analysis) -> str:
    def text(value: str) -> str:
        return plain(value).translate(str.maketrans(_LATEX))

    def line(cells: list[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    lines = [_LATEX_START]
    for section in sections(analysis):
        notes = text(" ".join(section.notes))
        if not section.rows:
            lines += ["", f"\\paragraph{{{text(section.title)}}} {notes}"]
            continue
        columns = "l" * section.names + "r" * (len(section.header) - section.names)
        lines += ["", r"\begin{table*}", r"\centering\small", f"\\caption{{{text(section.title)}. {notes}}}"]
        lines += [f"\\begin{{tabular}}{{{columns}}}", r"\toprule", line(section.header), r"\midrule"]
        lines += [*map(line, section.rows), r"\bottomrule", r"\end{tabular}", r"\end{table*}"]
    return "\n".join(lines) + "\n"


def _html(analysis: Analysis) -> str:
    from study.report.plots import plot  # matplotlib takes a second to import

    def block(section: Section) -> str:
        def line(cells: list[str], tag: str) -> str:
            kinds = (' class="name"' if i < section.names else "" for i in range(len(cells)))
            return (
                "<tr>"
                + "".join(f"<{tag}{k}>{escape(c)}</{tag}>" for k, c in zip(kinds, cells, strict=True))
                + "</tr>\n"
            )

        rows = "".join(line(row, "td") for row in section.rows)
        table = f"<div><table>{line(section.header, 'th')}{rows}</table></div>" if rows else ""
        return f"<h2>{escape(section.title)}</h2>{table}" + "".join(f"<p>{escape(note)}</p>" for note in section.notes)

    first, *rest = map(block, sections(analysis))
    rated = [finding for finding in analysis.findings if any(row.n for row in finding.table)]
    plots = [f"<h3>{escape(finding.question)}</h3>{plot(finding, analysis.scale)}" for finding in rated]
    head = f'{_HTML_START}<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>{TITLE}</h1>'
    return "\n".join([head, first, *plots, *rest, "</html>\n"])


def _csv(analysis: Analysis) -> str:
    rows = [
        [finding.question, r.method, r.n, *r.shares_or_blanks(), r.weighted_average, r.ci_low, r.ci_high]
        for finding in analysis.findings
        for r in finding.table
        if not r.sat_out
    ]
    return spreadsheet_text([_CSV_HEADER, *rows])


def _json(analysis: Analysis) -> str:
    return json.dumps({"title": TITLE, **asdict(analysis)}, indent=1, allow_nan=False) + "\n"


FORMATS: dict[str, Callable[[Analysis], str]] = {
    "terminal": _terminal,
    "markdown": _markdown,
    "latex": _latex,
    "csv": _csv,
    "json": _json,
    "html": _html,
}


def is_report(path: Path) -> bool:
    """Whether the file is an earlier report, which can be made again."""
    with path.open("rb") as file:
        return file.read(200).decode(errors="replace").startswith(_OPENINGS)
