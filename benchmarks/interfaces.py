"""Time the default settings on your own photos and videos, through Python, the command and the page.

    python benchmarks/interfaces.py SOURCE...

Run nothing else meanwhile. The page needs `chromium` on the PATH.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page
from serving import SCRIPTS, chromium, server

from reenact import Reenactor
from reenact.media.pictures import is_picture
from reenact.media.reader import Video


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_page(page: Page, source: Path) -> float:
    """From the click to the result on screen."""
    page.get_by_role("tab", name="Upload").click()
    page.locator("#source input[type=file]").set_input_files(source)
    page.get_by_label("Clear").first.wait_for()
    result = page.locator("#result-video video, #result-picture img")
    return seconds(lambda: (page.get_by_role("button", name="Reenact", exact=True).click(), result.wait_for(timeout=0)))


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
    with server("reenact-demo") as (address, _), TemporaryDirectory() as folder, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        row(sources[0], Path(folder), page)  # to load the models everywhere
        print("| Source | Frames | Python, s | Frames a second | `frame`, ms | Command, s | Page, s |")
        print("|---|---|---|---|---|---|---|")
        for source in sources:
            page.reload()  # so that no result is still playing
            page.wait_for_timeout(3000)
            print(row(source, Path(folder), page), flush=True)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
