"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

FootageArgument = Annotated[list[Path], Argument(help="Videos, photos, or folders of them.")]
TargetOption = Annotated[str, Option(help="A bundled name, a target file, or hf://OWNER/REPO/FILE.")]
FaceOption = Annotated[int | None, Option(help="Which of several faces, from 1 at the left.  [default: the largest]")]
DeviceOption = Annotated[str | None, Option(help="cuda, cuda:N, mps or cpu.  [default: the best present]")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace a file that is not an earlier result.")]
