"""Starting one of the product's servers, and Chromium, for a benchmark."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

SCRIPTS = Path(sysconfig.get_path("scripts"))


@contextmanager
def server(command: str, *arguments: object) -> Iterator[tuple[str, subprocess.Popen]]:
    """Its address, and its process."""
    with subprocess.Popen([SCRIPTS / command, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line))), process
        finally:
            process.terminate()


@contextmanager
def chromium(*switches: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=switches)
