"""Running the core's long jobs from the page: progress, cancelling, limits and errors."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Generic, TypeVar

import gradio as gr

from demo.storage import Storage
from reenact.errors import ReenactError
from reenact.files import ABSENT
from reenact.media.pictures import is_picture
from reenact.media.reader import Video
from reenact.progress import Progress

MAX_MINUTES = 10
_EVERY = 0.7  # seconds between updates; each costs the browser about as much as a frame does
_ADVICE = {  # the command line's, and the page's in its place
    "`reenact train`": "the New target tab",
    ABSENT: "this has been deleted. Upload it again.",
    ", or give a .5pt file": "",
    "train with --minutes 0": "choose Quick",
    "goes after --target": "is added in the New target tab",
    "Lower --face.": "Choose another under Face.",
}

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


class Job(Generic[Result]):
    """Work on a thread of its own. It stops at its next report of progress once nobody is watching."""

    result: Result

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self._work, self._watched = work, True
        self._stage, self._began, self._share = "Starting", time.monotonic(), 0.0

    def _report(self, stage: str, done: float, total: float | None) -> None:
        if not self._watched:
            raise _Cancelled
        if stage != self._stage:
            self._stage, self._began = stage, time.monotonic()
        self._share = done / total if total else 0.0

    def _bar(self) -> str:
        text, spent = self._stage, time.monotonic() - self._began
        if self._share and spent > 2:
            text += f", {spent * (1 / self._share - 1):.0f} s left"
        value = f'value="{self._share:.3f}"' if self._share else ""
        return f'<p class="note">{escape(text)}</p><progress class="working" {value}></progress>'

    async def updates(self) -> AsyncGenerator[str, None]:
        """A progress bar now and then, until `result` is there."""
        running = asyncio.get_running_loop().run_in_executor(None, self._work, self._report)
        try:
            while not running.done():
                yield self._bar()
                await asyncio.wait([running], timeout=_EVERY)
            self.result = running.result()
        finally:
            self._watched = False
            running.cancel()


def check_length(paths: Sequence[Path]) -> None:
    left = 60.0 * MAX_MINUTES
    for video in (Video(path) for path in paths if not is_picture(path)):
        if (left := left - video.measured_seconds(left)) < 0:
            raise ReenactError(f"{video.path}: the page takes at most {MAX_MINUTES} minutes of video. Shorten it.")


def file_trouble(error: OSError) -> str:
    """Tell the owner which file it was, and return what a visitor may know."""
    log.error("%s. Check the free space and the permissions there.", error)
    return f"The server could not read or write a file ({error.strerror or 'no cause given'}). Try again later."


@contextmanager
def explained(storage: Storage) -> Iterator[None]:
    """Show a user's mistake as a message, with no more of a path than the file's name."""
    try:
        yield
    except OSError as error:
        raise gr.Error(escape(file_trouble(error), quote=False), print_exception=False) from None
    except ReenactError as error:
        message = re.sub(re.escape(str(storage.root)) + r"([\\/][\w-]+)*[\\/]", "", str(error))
        for advice, here in _ADVICE.items():
            message = message.replace(advice, here)
        raise gr.Error(escape(message, quote=False), print_exception=False) from None  # Gradio shows it as HTML
