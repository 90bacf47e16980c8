"""The page, in real Chromium."""

import io
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from urllib.parse import urlparse

import pytest
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from reenact import Target

MARKUP = "<img src=x onerror=alert(1)> **yes**"
expect.set_options(timeout=25_000)


@pytest.fixture(scope="module")
def address(target, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    Target(target.info.model_copy(update={"name": "mine", "consent": MARKUP}), target.tensors).save(folder / "mine")
    command = [Path(sysconfig.get_path("scripts")) / "reenact-demo", "--target", "mine"]
    environment = os.environ | {"GRADIO_TEMP_DIR": str(folder / "cache"), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.kill()


@pytest.fixture
def page(address):
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page, hosts = playwright.chromium.launch(executable_path=chromium).new_page(), set()
        page.on("request", lambda request: hosts.add(urlparse(request.url).hostname))
        page.goto(address)
        yield page
        assert hosts - {None} == {"127.0.0.1"}


def upload(page, path):
    page.locator("input[type=file]").first.set_input_files(path)
    expect(page.get_by_label("Clear").first).to_be_visible()
    page.get_by_role("button", name="Reenact", exact=True).click()


def test_the_example_plays_and_a_photo_then_takes_its_place(page, photo):
    page.get_by_role("button", name="Try the example").click()
    page.wait_for_function("document.querySelector('#result-video video')?.currentTime > 0.2", timeout=25_000)
    assert page.locator("#result-video video").evaluate("v => [v.videoWidth, v.videoHeight]") == [768, 256]

    page.get_by_label("Clear").first.click()
    page.get_by_label("Show source").uncheck()
    upload(page, photo)
    result = page.request.get(page.locator("#result-picture img").get_attribute("src", timeout=25_000)).body()
    assert Image.open(io.BytesIO(result)).size == (256, 256) and b"trainedAlgorithmicMedia" in result
    expect(page.locator("#result-video video")).to_be_hidden()


def test_a_bad_upload_is_explained_and_consent_stays_text(page, tmp_path):
    expect(page.get_by_label("Consent")).to_have_value(MARKUP)
    Image.new("RGB", (200, 200)).save(tmp_path / "wall.png")
    upload(page, tmp_path / "wall.png")
    expect(page.get_by_text(re.compile(r"^wall\.png: no face was found"))).to_be_visible()
    page.get_by_label("Target", exact=True).click()
    page.get_by_role("option", name="grid-s1").click()
    expect(page.get_by_label("Consent")).to_have_value(re.compile("^Volunteer in the GRID"))


def test_the_api_takes_a_file_alone(address, clip, tmp_path):
    client = Client(address, analytics_enabled=False, download_files=tmp_path, verbose=False)
    video, _, note = client.predict(handle_file(clip), api_name="/reenact")
    assert note.startswith("50 frames") and b"trainedAlgorithmicMedia" in Path(video["value"]).read_bytes()
