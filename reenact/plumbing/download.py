"""Fetching one file, with a progress bar."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from tempfile import TemporaryFile
from threading import Thread
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from requests import Response

_BLOCK = 2**16  # bytes


@contextmanager
def download(address: str, name: str, patience: float) -> Iterator[IO[bytes]]:
    """The file, to read. It fails if the server takes more than `patience` seconds to answer, or to go on."""
    from reenact.plumbing.terminal import showing_progress

    with _answer(address, patience) as response, TemporaryFile() as file:
        response.raise_for_status()
        total = int(response.headers.get("content-length", 0)) or None
        with showing_progress() as progress:
            for block in response.iter_content(_BLOCK):
                file.write(block)
                progress(f"Downloading {name}", file.tell(), total)
        file.seek(0)
        yield file


def _answer(address: str, patience: float) -> "Response":
    """In a thread, since a socket's timeout leaves out looking up the name, and begins again for each address."""
    answer: Future[Response] = Future()

    def ask() -> None:
        import requests

        try:
            answer.set_result(requests.get(address, stream=True, timeout=patience))
        except OSError as error:
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return answer.result(patience)
