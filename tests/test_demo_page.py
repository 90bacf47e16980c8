"""Every tab, in real Chromium, with a drawn face as the camera."""

import io
import re

import av
import cv2
import numpy as np
import psutil
import pytest
from clips import write_clip
from faces import scene
from PIL import Image
from playwright.sync_api import expect
from serving import MARKUP, button, chromium, visit

from reenact import Target
from reenact.threads import CORES

MARK = b"trainedAlgorithmicMedia"
CORNER = "canvas => [...canvas.getContext('2d').getImageData(240, 60, 1, 1).data]"  # of the background

BLEND = re.compile(r"^blend\s*No real")


@pytest.fixture(scope="module")
def browser(performance, tmp_path_factory):
    camera = tmp_path_factory.mktemp("camera") / "camera.y4m"
    pictures = [scene((480, 640), (picture, 130, 40, 1.5)) for picture in performance[1]]
    write_clip(camera, pictures * 3 + [scene((480, 640))] * 35, codec="rawvideo")
    with chromium("--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}") as browser:
        yield browser


@pytest.fixture
def page(browser, demo):
    with visit(browser, demo, permissions=["camera", "microphone"]) as page:
        yield page


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def fetched(page, selector):
    return page.request.get(page.locator(selector).get_attribute("src")).body()


def give(page, field, *paths):
    page.locator(f"#{field} input[type=file]").set_input_files(paths)


def test_live(page):
    button(page, "Start camera").click()
    expect(page.get_by_text(re.compile(r"\d+ frames a second, \d+ ms"))).to_be_visible()
    red, _, blue, _ = page.locator("#live canvas").evaluate(CORNER)
    assert blue > red + 100
    page.get_by_role("radio", name=BLEND).click()
    page.get_by_label("None").first.check()
    page.wait_for_function(f"({CORNER})(document.querySelector('#live canvas'))[0] > 150")  # a grey wall
    assert page.evaluate("liveSettings") == {"target": "blend", "converter": "none", "expression": 1, "pose": 1}
    expect(page.get_by_text("No face is seen")).to_be_visible()
    page.get_by_label("Mirror").uncheck()
    expect(page.locator("#live video").first).not_to_have_class("mirrored")
    button(page, "Set neutral").click()
    expect(page.get_by_text("now your face at rest")).to_be_visible()

    with page.expect_popup() as opened:
        button(page, "Pop out").click()
    opened.value.wait_for_function(f"({CORNER})(document.querySelector('canvas'))[0] > 150")
    assert opened.value.inner_text("body") == ""

    page.get_by_label("Record sound").check()
    button(page, "Record").click()
    expect(button(page, "Stop recording")).to_be_visible()
    page.wait_for_timeout(1500)
    button(page, "Stop recording").click()
    clip = fetched(page, "#live-clip video")
    with av.open(io.BytesIO(clip)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"] and MARK in clip
        assert container.duration > 1e6
        assert container.streams.video[0].codec_context.width == (256 if CORES < 4 else 512)

    page.route("**/gradio_api/upload", lambda route: route.abort())
    button(page, "Record").click()
    page.wait_for_timeout(300)
    button(page, "Stop recording").click()
    expect(page.get_by_text("The upload failed: the server did not answer.")).to_be_visible()
    expect(page.get_by_role("link", name="Download your recording")).to_have_attribute("download", "recording.webm")

    open_tab(page, "Upload")  # leaving turns the camera off, once the pop-out is closed too
    page.wait_for_timeout(700)
    assert page.evaluate("document.querySelector('#live video').srcObject.active")
    opened.value.close()
    page.wait_for_function("document.querySelector('#live video').srcObject === null")


def test_a_refused_camera_is_explained(browser, demo):
    with visit(browser, demo, permissions=[]) as page:
        button(page, "Start camera").click()
        expect(page.get_by_text(re.compile("The camera (was refused|could not be started)"))).to_be_visible()
        expect(button(page, "Start camera")).to_be_visible()


def test_upload(page, photo, tmp_path):
    open_tab(page, "Upload")
    expect(page.get_by_label("Relative").locator("visible=true")).to_be_checked()
    page.get_by_label("Show source").check()
    button(page, "Example video").click()
    page.wait_for_function("document.querySelector('#result-video video')?.currentTime > 0.2")
    assert page.locator("#result-video video").evaluate("v => [v.videoWidth, v.videoHeight]") == [768, 256]

    expect(button(page, "Reenact")).to_have_css("pointer-events", "auto")
    page.locator("#result-video video").evaluate("v => (v.loop = true, v.play())")
    open_tab(page, "Live")
    page.wait_for_function("document.querySelector('#result-video video').paused")
    open_tab(page, "Upload")

    page.locator("#source").get_by_label("Clear").click()
    page.get_by_label("Show source").uncheck()
    page.get_by_role("radio", name=BLEND).click()
    give(page, "source", photo)
    expect(page.locator("#source")).to_contain_text("face")
    expect(page.locator("#source").get_by_label("Clear")).to_be_visible()
    button(page, "Reenact").click()
    result = fetched(page, "#result-picture img")
    assert MARK in result and np.ptp(Image.open(io.BytesIO(result)).getpixel((240, 60))) < 20
    expect(page.locator("#result-video video")).to_be_hidden()

    page.get_by_label("Face, if there are several").click()
    page.get_by_role("option", name="Number 2 from the left").click()
    button(page, "Reenact").click()
    expect(page.get_by_text("there is no face 2; 1 found. Choose another under Face.")).to_be_visible()

    page.locator("#source").get_by_label("Clear").click()
    Image.new("RGB", (200, 200)).save(tmp_path / "wall.png")
    give(page, "source", tmp_path / "wall.png")
    expect(page.locator("#source").get_by_label("Clear")).to_be_visible()
    button(page, "Reenact").click()
    expect(page.get_by_text(re.compile(r"^wall\.png: no face was found"))).to_be_visible()
    expect(page.locator("#upload-status progress, #result-picture img")).to_have_count(0)


def test_a_recording_is_reenacted_with_its_sound(page):
    open_tab(page, "Upload")
    button(page, "Record with the camera").click()
    button(page, "Start recording").click()
    expect(page.get_by_text("Recording, 2 s")).to_be_visible()
    button(page, "Stop recording").click()
    expect(page.locator("#source")).to_contain_text("recording")
    button(page, "Reenact").click()
    with av.open(io.BytesIO(fetched(page, "#result-video video"))) as container:
        assert len(container.streams.audio) == 1 and container.duration > 1.9e6


@pytest.fixture(scope="module")
def long(clip, tmp_path_factory):
    """The two-second clip 36 times over, copied and not encoded again."""
    with av.open(str(path := tmp_path_factory.mktemp("long") / "long.mp4"), "w") as out:
        for lap in range(36):
            with av.open(str(clip)) as short:
                if not out.streams:
                    out.add_stream_from_template(short.streams.video[0])
                for packet in (packet for packet in short.demux(video=0) if packet.size):
                    shift = int(2 * lap / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, out.streams[0]
                    out.mux(packet)
    return path


def start_slow_job(page, long):
    give(page, "source", long)
    expect(page.locator("#source").get_by_label("Clear")).to_be_visible()
    page.get_by_label("The paper's").locator("visible=true").check()
    button(page, "Reenact").click()
    expect(page.locator("#upload-status progress[value]")).to_be_visible()


@pytest.mark.parametrize("how", ["button", "leaving"])
def test_cancelling_stops_the_work(page, long, how):
    open_tab(page, "Upload")
    start_slow_job(page, long)

    def reading():
        servers = [child for child in psutil.Process().children() if "reenact-demo" in " ".join(child.cmdline())]
        return any(file.path.endswith("long.mp4") for server in servers for file in server.open_files())

    assert reading()
    if how == "button":
        button(page, "Cancel").click()
        page.wait_for_timeout(1500)
        expect(page.locator("#upload-status")).to_contain_text("Cancelled.")
    else:
        page.goto("about:blank")
    for _ in range(60):  # far less than the job would take
        page.wait_for_timeout(100)
        if not reading():
            break
    assert not reading()


def test_a_second_visitor_waits_for_the_first_ones_job(page, browser, demo, long):
    open_tab(page, "Upload")
    start_slow_job(page, long)
    with visit(browser, demo) as other:
        open_tab(other, "Upload")
        button(other, "Example photo").click()
        expect(other.locator("#upload-status")).to_contain_text("Waiting for its turn")
        expect(button(page, "Example photo")).to_have_css("pointer-events", "none")
        button(page, "Cancel").click()
        expect(other.locator("#upload-status")).to_contain_text("1 frame in")
    button(page, "Example photo").click()
    expect(page.locator("#upload-status")).to_contain_text("1 frame in")


def test_a_new_target_is_used_at_once_and_is_nobody_elses(page, browser, demo, tmp_path):
    open_tab(page, "New target")
    button(page, "Learn").click()
    expect(page.get_by_text("Give footage, a name and a consent statement")).to_be_visible()
    button(page, "Record with prompts (one minute)").click()
    button(page, "Start recording").click()
    expect(page.get_by_text("Talk: say what you did today")).to_be_visible()
    button(page, "Stop recording").click()
    expect(page.locator("#footage")).to_contain_text("recording")
    page.get_by_label("Name").fill("Zoë <i>")
    page.get_by_label("Consent statement").fill(MARKUP)
    button(page, "Learn").click()
    expect(page.get_by_text(re.compile("In the footage: .*no smile seen"))).to_be_visible(timeout=120_000)
    expect(page.locator("#sheet img")).to_be_visible()
    expect(page.locator("#targets [aria-checked=true]")).to_have_text("Zoë <i>" + MARKUP)
    with page.expect_download() as download:
        page.get_by_text("Download the target").click()
    download.value.save_as(file := tmp_path / "mine.safetensors")
    assert Target.load(file).consent == MARKUP
    open_tab(page, "Live")
    button(page, "Start camera").click()
    expect(page.get_by_text("frames a second")).to_be_visible()
    assert page.evaluate("liveSettings.target") == "Zoë <i>"
    page.reload()
    page.get_by_role("radio", name="Zoë").click()
    open_tab(page, "New target")
    expect(page.get_by_text("Download the target")).to_be_visible()

    with visit(browser, demo) as other:
        assert other.request.get(download.value.url).status == 403
        open_tab(other, "New target")
        expect(other.locator("#targets .card")).to_have_count(5)
        (tmp_path / "bad.safetensors").write_bytes(file.read_bytes()[:5000])
        give(other, "target-file", tmp_path / "bad.safetensors")
        expect(other.get_by_text(re.compile(r"^bad\.safetensors: this is not a target"))).to_be_visible()
        give(other, "target-file", file)
        expect(other.locator("#targets [aria-checked=true]")).to_contain_text("Zoë")
        with other.expect_navigation():
            button(other, "Delete my files now").click()
        open_tab(other, "New target")
        expect(other.locator("#targets .card")).to_have_count(5)
    assert page.request.get(download.value.url).ok


def test_a_dropped_photo_moves_and_goes_live(page, photo):
    open_tab(page, "New target")
    give(page, "footage", photo)
    expect(page.get_by_text("Now write the consent statement")).to_be_visible()
    page.locator("#footage").get_by_label("Clear").click()
    page.get_by_label("Consent statement").fill("A test")
    give(page, "footage", photo)
    expect(page.locator("#moving video")).to_be_visible(timeout=60_000)
    page.wait_for_function("document.querySelector('#moving video').currentTime > 0")
    assert page.evaluate("document.querySelector('#moving video').videoWidth") == 512
    expect(page.get_by_label("Consent statement")).to_have_value("")
    button(page, "Drive it with your camera").click()
    expect(page.get_by_text("frames a second")).to_be_visible()
    assert page.evaluate("liveSettings.target") == "me"


def test_frontalize(page, photo, tmp_path):
    open_tab(page, "Frontalize")
    give(page, "side-photo", photo)
    expect(page.locator("#frontal img")).to_be_visible(timeout=60_000)
    assert b"trainedAlgorithmicMedia" in page.request.get(page.locator("#frontal img").get_attribute("src")).body()
    page.locator("#side-photo").get_by_label("Clear").click()
    (tmp_path / "blank.png").write_bytes(cv2.imencode(".png", np.zeros((99, 99, 3), np.uint8))[1].tobytes())
    give(page, "side-photo", tmp_path / "blank.png")
    expect(page.get_by_text(re.compile(r"^blank\.png: no face was found"))).to_be_visible()
    expect(page.locator("#frontal img")).to_have_count(0)


def test_how_it_works(page):
    open_tab(page, "How it works")
    pictures = page.locator("#figures img")
    expect(pictures).to_have_count(9)

    def changes(act, changed, kept):
        before = [picture.get_attribute("src") for picture in pictures.all()]
        act()
        page.wait_for_function(
            "([n, old]) => document.querySelectorAll('#figures img')[n].src !== old", arg=[changed, before[changed]]
        )
        assert kept is None or pictures.nth(kept).get_attribute("src") == before[kept]

    changes(lambda: page.get_by_label("number input for Beta 1").fill("0.1"), 3, 4)
    changes(lambda: page.get_by_label("number input for Alpha 2").fill("0.9"), 4, 3)
    changes(page.get_by_role("radio", name=BLEND).click, 8, None)

    def take_photo():
        button(page, "Use the camera").click()
        button(page, "Take the photo").click()

    page.route("**/gradio_api/upload", lambda route: route.fulfill(status=413, json={"detail": "No room."}), times=1)
    take_photo()
    expect(page.get_by_text("The upload failed. No room.")).to_be_visible()
    with page.expect_download() as download:
        (kept := page.get_by_role("link", name="Download your recording")).click()
    assert Image.open(download.value.path()).format == "JPEG"
    changes(take_photo, 0, None)
    expect(kept).to_have_count(0)


def test_a_phone_shows_every_tab_with_no_sideways_scroll(browser, demo):
    with visit(browser, demo, viewport={"width": 390, "height": 800}, color_scheme="dark") as page:
        expect(page.locator("#targets .card").nth(1)).to_have_text(MARKUP * 2)
        for name in ("Upload", "New target", "Frontalize", "How it works", "Live"):
            open_tab(page, name)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
