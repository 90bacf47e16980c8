"""The folder in which an unfinished job keeps its progress, so that the same command takes it up again."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from reenact.errors import ReenactError, UnusableFootage
from reenact.files import replacing

_JOB_FILE, _LOCK_FILE = "job.json", "lock"

log = logging.getLogger(__name__)


def fingerprint(files: Sequence[Path], **choices: object) -> str:
    """What saved progress depends on."""
    described = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return json.dumps({"footage": described, **choices})


@contextmanager
def workspace(out: Path, job: str, *, overwrite: bool) -> Iterator[Path]:
    """The folder beside `out`, locked. It holds frames of the person, so it goes once there is nothing to resume."""
    folder = out.with_name(f"{out.name}.training")
    job_file = folder / _JOB_FILE
    if folder.exists() and not job_file.exists() and any(p.name != _LOCK_FILE for p in folder.iterdir()):
        raise ReenactError(f"{folder}: training needs this name for its progress. Move the folder, or change --out.")
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise ReenactError(f"{out}: another run is training this target. Wait for it, or change --out.") from None
    failure = None
    with lock:
        if job_file.exists() and job_file.read_text() == job:
            log.info("Resuming from %s.", folder)
        elif job_file.exists() and not overwrite:
            raise ReenactError(
                f"{folder}: this holds an unfinished run on other footage or settings. "
                "Repeat that command to finish it, or delete the folder to start afresh."
            )
        else:
            for stale in folder.iterdir():
                if stale.name not in (_LOCK_FILE, _JOB_FILE):
                    stale.unlink()
            with replacing(job_file) as partial:
                partial.write_text(job)
        try:
            yield folder
        except UnusableFootage as error:
            failure = error
    shutil.rmtree(folder)
    if failure:
        raise failure
