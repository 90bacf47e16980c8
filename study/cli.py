"""The `reenact-study` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Argument, Context, Option

from reenact.plumbing.address import HOST, HostOption, PortOption
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.files import check_output, check_unused, replacing
from reenact.plumbing.terminal import command_group, run_command, showing_progress, typed
from reenact.plumbing.wording import counted, plain
from study.defaults import PARTICIPANTS, SECONDS, SIZE

app = command_group(
    "Run the paper's user study, from folders of clips to a table of scores.\n\nTry: reenact-study serve --example"
)

Format = Literal["terminal", "markdown", "latex", "csv", "json", "html"]
_SUFFIXES = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json", ".html": "html", ".htm": "html"}
_SUFFIXES |= {".txt": "terminal", "": "terminal"}
_WORKBOOKS = (".xlsx", ".xls", ".ods")

StudyArgument = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]
DatabaseOption = Annotated[
    str | None,
    Option(
        metavar="URL",
        envvar="REENACT_STUDY_DATABASE",
        help="postgresql://USER:PASSWORD@HOST/NAME, in place of the study's SQLite file.",
    ),
]
OutOption = Annotated[Path | None, Option(help="The file to write.  [default: standard output]")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace a file that is not an earlier report.")]


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The new folder for the study.")],
    stimuli: Annotated[Path, Option(help="A folder with source/, target/ and a folder of results for each method.")],
    participants: Annotated[int, Option(min=1, help="How many people to plan for.")] = PARTICIPANTS,
    trials: Annotated[int | None, Option(min=1, help="Rated trials for each person.  [default: all, up to 60]")] = None,
    seed: Annotated[int | None, Option(help="Fixes the order of trials.  [default: a random one]")] = None,
    size: Annotated[int, Option(min=128, max=1080, help="Every clip's side in pixels.")] = SIZE,
    seconds: Annotated[float, Option(min=0.1, max=120, help="Longer clips are cut to this.")] = SECONDS,
) -> None:
    """Make a study from folders of clips, with a plan for you to edit."""
    from study.design.creating import create_study
    from study.design.plan import PLAN_FILE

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
    print(plain(f"Wrote {folder}: {counted(len(plan.clips), 'clip')} of {', '.join(plan.methods)}. {plan.summary()}"))
    print(plain(f"Read and edit {folder / PLAN_FILE}, then: reenact-study serve {folder}"))


@app.command()
def serve(
    context: Context,
    folder: Annotated[Path | None, Argument(metavar="DIR", help="The study's folder.")] = None,
    example: Annotated[bool, Option("--example", help="Try a small study. It is kept only if DIR is given.")] = False,
    host: HostOption = HOST,
    port: PortOption = None,
    database: DatabaseOption = None,
) -> None:
    """Serve the page on which participants rate."""
    if folder is None and not example:
        raise ReenactError("No study was given. Name its folder, or add --example.")
    if folder is None and typed(context, "database"):
        raise ReenactError("An example without a folder is not kept. Name a folder, or leave out --database.")
    from study.design.plan import PLAN_FILE, load_plan

    if folder and not example:
        load_plan(folder)  # before the seconds that loading Gradio takes
    from study.collect import server
    from study.design.creating import create_study
    from study.design.stimuli import EXAMPLE_STIMULI

    with ExitStack() as stack:
        database = database if folder else None  # the variable may name a real study's
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="study-")))
        if example and not (folder / PLAN_FILE).exists():
            create_study(folder, EXAMPLE_STIMULI, size=256)
        server.serve(folder, host=host, port=port, database=database)


@app.command()
def report(
    context: Context,
    ratings: Annotated[Path, Argument(metavar="DIR|RATINGS.csv", help="A study's folder, or a CSV file.")],
    format: Annotated[
        Format | None, Option(help="The report's form.  [default: by the ending of --out, or terminal]")
    ] = None,
    out: OutOption = None,
    exclusions: Annotated[bool, Option(help="Leave out those whom the plan's rules exclude, or keep everyone.")] = True,
    unfinished: Annotated[bool, Option("--unfinished", help="Include those who stopped early.")] = False,
    database: DatabaseOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Show each method's scores, with intervals and tests."""
    if not ratings.exists():
        raise ReenactError(f"{ratings}: no such file or folder. Give a study's folder, or a CSV file.")
    if not ratings.is_dir() and typed(context, "database"):
        raise ReenactError(f"{ratings}: a CSV file has no database. Give a study's folder, or leave out --database.")
    if not (chosen := format or _SUFFIXES.get(out.suffix.lower() if out else "")):
        endings = ", ".join(filter(None, _SUFFIXES))
        raise ReenactError(f"{out}: no format has this ending. Use one of {endings}, or give --format.")
    from study.report.analysis import analyse
    from study.report.csv_ratings import read_csv
    from study.report.formats import FORMATS, is_report
    from study.report.stored_ratings import read_study

    if out:
        _check_out(out, ratings, database, overwrite or (out.is_file() and is_report(out)))
    found = read_study(ratings, database) if ratings.is_dir() else read_csv(ratings)
    analysis = analyse(found, "everyone" if not exclusions else "unfinished" if unfinished else "finished")
    _write(out, FORMATS[chosen](analysis), "utf-8")


@app.command()
def export(
    folder: StudyArgument,
    out: OutOption = None,
    database: DatabaseOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write every stored answer as CSV."""
    from study.report.export import export as exported

    if out:
        _check_out(out, folder, database, overwrite)
    _write(out, exported(folder, database), "utf-8-sig")  # without the mark, Excel garbles accents


@app.command()
def withdraw(
    folder: StudyArgument,
    participants: Annotated[list[str], Argument(metavar="NAME", help="Names such as p003, or Prolific IDs.")],
    database: DatabaseOption = None,
) -> None:
    """Delete participants and their answers. This cannot be undone."""
    from study.collect.withdrawing import withdraw_named

    withdraw_named(folder, database, participants)
    print(plain(f"Deleted {', '.join(participants)}."))


def _check_out(out: Path, source: Path, database: str | None, overwrite: bool) -> None:
    from study.collect.schema import ELSEWHERE_FILE, database_url, own_url
    from study.design.plan import PLAN_FILE

    if out.suffix.lower() in _WORKBOOKS:
        raise ReenactError(f"{out}: workbooks cannot be written. End the name in .csv, which a spreadsheet opens.")
    inputs = [source, source / PLAN_FILE, source / ELSEWHERE_FILE, *source.glob("media/*")]
    if source.is_dir():
        urls = own_url(source), database_url(source, database)
        inputs += [Path(f"{url.database}{log}") for url in urls for log in ("", "-wal", "-shm")]
    check_output(out, *inputs)
    check_unused(out, overwrite=overwrite or (out.exists() and not out.stat().st_size))


def _write(out: Path | None, text: str, encoding: str) -> None:
    if out is None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()  # here, where a full disk gets its one line
        return
    with replacing(out) as partial:
        partial.write_bytes(text.encode(encoding))
    print(f"Wrote {plain(out)}.")


def main() -> None:
    run_command(app)
