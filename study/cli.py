"""The `reenact-study` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Argument, Option

from reenact.errors import ReenactError, plain
from reenact.files import check_output, replacing
from reenact.terminal import command_group, run_command, showing_progress

app = command_group("Run the paper's user study, from folders of clips to Table I.")

Format = Literal["terminal", "markdown", "latex", "csv", "json", "html"]
_SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json", ".html": "html", ".htm": "html"}

StudyArgument = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
HostOption = Annotated[str, Option(help="Anyone who can reach this address can use the page.")]
PortOption = Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 7860]")]
DatabaseOption = Annotated[
    str | None,
    Option(metavar="URL", envvar="REENACT_STUDY_DATABASE", help="PostgreSQL, in place of the study's SQLite file."),
]
OutOption = Annotated[Path | None, Option(help="The file to write.  [default: standard output]")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace a file that is not an earlier report.")]


@app.command()
def init(
    folder: StudyArgument,
    stimuli: Annotated[Path, Option(help="Holds <method>/<clip>.*, with source/ and target/ for the references.")],
    participants: Annotated[int, Option(min=1, help="How many to plan for.")] = 36,
    trials: Annotated[int | None, Option(min=1, help="Rated trials each.  [default: all, up to 60]")] = None,
    seed: Annotated[int | None, Option(help="For the order of trials.  [default: a new one]")] = None,
    size: Annotated[int, Option(min=128, max=1080, help="Every clip's side in pixels.")] = 384,
    seconds: Annotated[float, Option(min=0.1, max=120, help="Longer clips are cut to this.")] = 10,
) -> None:
    """Make a study: a plan to edit, and the clips in one form."""
    from study.creating import create_study
    from study.plan import PLAN_FILE

    with showing_progress() as progress:
        plan = create_study(
            folder,
            stimuli,
            participants=participants,
            trials=trials,
            seed=seed,
            size=size,
            seconds=seconds,
            progress=progress,
        )
    print(plain(f"Wrote {folder}: {len(plan.clips)} clips of {', '.join(plan.methods)}. {plan.summary()}"))
    print(plain(f"Read and edit {folder / PLAN_FILE}, then: reenact-study serve {folder}"))


@app.command()
def serve(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="The study's folder.")] = None,
    example: Annotated[bool, Option("--example", help="Try a small study. It is kept only if DIR is given.")] = False,
    host: HostOption = "127.0.0.1",
    port: PortOption = None,
    database: DatabaseOption = None,
) -> None:
    """Serve the page on which participants rate."""
    if folder is None and not example:
        raise ReenactError("No study was given. Name its folder, or add --example.")
    from study import server
    from study.creating import create_study
    from study.plan import PLAN_FILE
    from study.stimuli import EXAMPLE_STIMULI

    with ExitStack() as stack:
        database = database if folder else None  # the variable may name a real study's
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="study-")))
        if example and not (folder / PLAN_FILE).exists():
            create_study(folder, EXAMPLE_STIMULI, size=256)
        print(plain(f"For the results so far: reenact-study report {folder}"))
        server.serve(folder, host=host, port=port, database=database)


@app.command()
def report(
    ratings: Annotated[Path, Argument(metavar="DIR|RATINGS.csv", help="A study's folder, or a CSV file.")],
    format: Annotated[Format | None, Option(help="[default: by the ending of --out, or terminal]")] = None,
    out: OutOption = None,
    exclusions: Annotated[bool, Option(help="Leave out whom the plan says; or nobody.")] = True,
    unfinished: Annotated[bool, Option("--unfinished", help="Include those who stopped early.")] = False,
    database: DatabaseOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Table I, with intervals, significance tests and agreement."""
    if not ratings.exists():
        raise ReenactError(f"{ratings}: no such file or folder. Give a study's folder, or a CSV file.")
    from study.analysis import analyse
    from study.ratings import read_csv, read_study
    from study.report import FORMATS, is_report

    if out and out.is_file():
        with out.open("rb") as file:
            overwrite = overwrite or is_report(file.read(200))
    _check_out(out, ratings, overwrite)
    found = read_study(ratings, database) if ratings.is_dir() else read_csv(ratings)
    analysis = analyse(found, "everyone" if not exclusions else "unfinished" if unfinished else "finished")
    _write(out, FORMATS[format or _SUFFIXES.get(out.suffix.lower() if out else "", "terminal")](analysis), "utf-8")


@app.command()
def export(
    folder: StudyArgument,
    out: OutOption = None,
    database: DatabaseOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Every stored answer as CSV, safe to open in a spreadsheet."""
    from study import ratings

    _check_out(out, folder, overwrite)
    _write(out, ratings.export(folder, database), "utf-8-sig")  # without the mark, Excel garbles accents


@app.command()
def withdraw(
    folder: StudyArgument,
    participants: Annotated[list[str], Argument(help="Names such as p003, or Prolific IDs.")],
    database: DatabaseOption = None,
) -> None:
    """Delete participants and their answers, at their request or after a pilot. This cannot be undone."""
    from study.running import opened_study

    with opened_study(folder, database) as study:
        study.withdraw_named(participants)
    print(plain(f"Deleted {', '.join(participants)}."))


def _check_out(out: Path | None, source: Path, overwrite: bool) -> None:
    if out:
        check_output(out, source, *source.glob("study.sqlite*"), source / "study.toml", *source.glob("media/*"))
        if out.exists() and out.stat().st_size and not overwrite:
            raise ReenactError(f"{out}: this file exists already. Choose another name, or add --overwrite.")


def _write(out: Path | None, text: str, encoding: str) -> None:
    if out is None:
        sys.stdout.buffer.write(text.encode())
        return
    with replacing(out) as partial:
        partial.write_bytes(text.encode(encoding))


def main() -> None:
    run_command(app)
