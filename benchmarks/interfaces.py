"""Time each feature on your own photos and videos, through Python, the command and the page.

    python benchmarks/interfaces.py [--target NAME|FILE] [--converter paper] SOURCE...

Each source is reenacted; a photo is also learned and frontalized. Run nothing else meanwhile. The page needs `chromium`
on the PATH.
"""

import argparse
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page
from serving import SCRIPTS, chromium, server
from timing import seconds, seconds_each

from reenact import Frontalizer, Reenactor, train
from reenact.media.pictures import is_picture
from reenact.media.reader import Video
from reenact.settings import DEFAULT_TARGET

CONVERTERS = {"relative": "Relative", "paper": "The paper's", "none": "None"}


def command(*arguments: object) -> float:
    return seconds(lambda: subprocess.run([SCRIPTS / "reenact", *map(str, arguments)], check=True, capture_output=True))


def open_tab(page: Page, name: str) -> None:
    for button in ("Delete my files now", "Delete them"):  # so that no earlier result is on show
        page.get_by_role("button", name=button).click()
    page.get_by_text("Your files have been deleted.").wait_for()
    page.get_by_role("tab", name=name).click()
    page.wait_for_timeout(1500)


def dropped(page: Page, field: str, source: Path, result: str) -> float:
    """From giving the file to the result on screen."""
    give = page.locator(f"#{field} input[type=file]").set_input_files
    return seconds(lambda: (give(source), page.locator(result).wait_for(timeout=0)))


def reenacted(source: Path, folder: Path, page: Page, target: str, converter: str) -> str:
    still, reenactor = is_picture(source), Reenactor(target, converter=converter)
    out = folder / ("out.png" if still else "out.mp4")
    summary, live = reenactor.run(source, out), ""
    if not still:
        times = [seconds(lambda f=f: reenactor.frame(f.picture, f.time)) for f in islice(Video(source).frames(), 100)]
        live = f"{1000 * median(times):.1f}"
    whole = command("run", source, "--out", out, "--target", target, "--converter", converter)
    open_tab(page, "Upload")
    page.get_by_role("radio", name=CONVERTERS[converter], exact=True).click()
    dropped(page, "source", source, "#source [aria-label=Clear]")
    go, result = (
        page.get_by_role("button", name="Reenact", exact=True),
        page.locator("#upload-jobs :is(video, img)"),
    )
    shown = seconds(lambda: (go.click(), result.wait_for(timeout=0)))
    python = f"{summary.seconds:.2f} | {summary.frames / summary.seconds:.0f} | {live}"
    return f"| Reenact {source.name} | {summary.frames} | {python} | {whole:.1f} | {shown:.1f} |"


def photo_features(photo: Path, folder: Path, page: Page) -> Iterator[str]:
    out, frontalizer = folder / "target", Frontalizer()
    python = seconds(lambda: train(photo, out, consent="a benchmark", size=512, overwrite=True))
    whole = command("train", photo, "--out", out, "--consent", "a benchmark", "--size", 512, "--overwrite")
    open_tab(page, "New target")
    page.get_by_label("Consent statement").fill("a benchmark")
    shown = dropped(page, "footage", photo, "#learn-jobs video")
    yield f"| Learn {photo.name} at 512 px | 1 | {python:.2f} | | | {whole:.1f} | {shown:.1f} |"
    python, whole = (
        seconds_each(lambda: frontalizer.photo(photo)),
        command("frontalize", photo, "--out", folder / "f.png"),
    )
    open_tab(page, "Frontalize")
    shown = dropped(page, "side-photo", photo, "#frontal-jobs img")
    yield f"| Frontalize {photo.name} | 1 | {python:.3f} | | | {whole:.1f} | {shown:.1f} |"


def main(sources: list[Path], target: str, converter: str) -> None:
    with (
        server("reenact-demo", "--target", target) as (address, _),
        TemporaryDirectory() as name,
        chromium() as browser,
    ):
        page, folder = browser.new_page(), Path(name)
        page.goto(address)
        reenacted(sources[0], folder, page, target, converter)  # to load the models everywhere
        print("| Feature | Frames | Python, s | Frames a second | `frame`, ms | Command, s | Page, s |")
        print("|---|---|---|---|---|---|---|")
        for source in sources:
            print(reenacted(source, folder, page, target, converter), flush=True)
            for row in photo_features(source, folder, page) if is_picture(source) else ():
                print(row, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--target", default=DEFAULT_TARGET)
    parser.add_argument("--converter", default="relative", choices=CONVERTERS)
    main(**vars(parser.parse_args()))
