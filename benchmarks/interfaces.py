"""Time the default settings on your own photos and videos, through Python, the command and the page.

    python benchmarks/interfaces.py SOURCE...

Run nothing else meanwhile. The page needs `chromium` on the PATH.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from reenact import Reenactor
from reenact.media.pictures import is_picture
from reenact.media.reader import Video

SCRIPTS = Path(sysconfig.get_path("scripts"))


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_page(page: Page, source: Path) -> float:
    """From the click to the result on screen."""
    page.reload()
    page.get_by_label("Show source").uncheck()
    page.locator("input[type=file]").first.set_input_files(source)
    page.get_by_label("Clear").first.wait_for()
    result = page.locator("#result-video video, #result-picture img")
    return seconds(lambda: (page.get_by_role("button", name="Reenact").click(), result.wait_for(timeout=0)))


def row(source: Path, folder: Path, page: Page) -> str:
    still, reenactor = is_picture(source), Reenactor()
    out = folder / ("out.png" if still else "out.mp4")
    summary, live = reenactor.run(source, out), "-"
    if not still:
        times = [seconds(lambda f=f: reenactor.frame(f.picture, f.time)) for f in islice(Video(source).frames(), 100)]
        live = f"{1000 * median(times):.0f}"
    command = [SCRIPTS / "reenact", "run", source, "--out", out]
    whole = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    python = f"{summary.seconds:.2f} | {summary.frames / summary.seconds:.0f} | {live}"
    return f"| {source.name} | {summary.frames} | {python} | {whole:.1f} | {in_page(page, source):.1f} |"


def main(sources: list[Path]) -> None:
    command = [sys.executable, "-u", "-c", "from demo.cli import main; main()"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, TemporaryDirectory() as folder:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(address)
                row(sources[0], Path(folder), page)  # to load the models everywhere
                print("| Source | Frames | Python, s | Frames a second | `frame`, ms | Command, s | Page, s |")
                print("|---|---|---|---|---|---|---|")
                for source in sources:
                    page.reload()  # so that no result is still playing
                    print(row(source, Path(folder), page), flush=True)
        finally:
            server.kill()


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
