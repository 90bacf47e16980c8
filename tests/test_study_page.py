"""Taking part, in real Chromium."""

from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect
from serving import MARKUP, button, chromium, free_port, full_disk, served, server, visit
from studies import METHODS, attentive, edit

from demo.catalog import Catalog
from demo.guard import LOOPBACK, Guard
from demo.server import _application
from demo.storage import Storage
from reenact.target_lookup import target_path
from study.analysis import analyse
from study.export import export
from study.opening import opened_study
from study.plan import load_plan
from study.schedule import trials_of
from study.server import mount_study
from study.stored_ratings import read_study


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def study_alone(folder):
    with opened_study(folder) as study:
        mount_study(app := FastAPI(), study)
        with served(app) as address:
            yield address


@contextmanager
def study_in_demo(folder):
    catalog = Catalog([target_path("grid-s1")], Storage(folder.with_name("visitors")), "cpu")
    with opened_study(folder) as study:
        app = _application(catalog, auth=None, training=False, streams=1, study=study)
        with served(Guard(app, catalog.storage, LOOPBACK)) as address:
            yield address


def at_trial(page, count):
    """Pass any pause, and wait until the trial can be rated."""
    start, label = button(page, "Start"), page.locator("[data-part=count]").get_by_text(count, exact=True)
    expect(start.or_(label.locator("visible=true"))).to_be_visible()
    if start.is_visible():
        start.click()
    expect(label).to_be_visible()
    expect(page.locator(".scale button").first).to_be_enabled()


def join(page):
    button(page, "I agree to take part").click()
    page.get_by_label("Gender").select_option("Woman")
    button(page, "Continue").click()


def test_one_participant_finishes_blind_through_a_reload_another_browser_a_kill_and_a_full_disk(browser, folder):
    edit(folder, 'code = ""', 'code = "CODE123"')
    edit(folder, "You must be 18 or older.", MARKUP)
    trials, seen = trials_of(load_plan(folder), 0), []
    with ExitStack() as stack:
        # Not the default port, which another test's server could take while this one is dead.
        address, process = stack.enter_context(server("reenact-study", "serve", folder, "--port", free_port()))
        link = address + "?PROLIFIC_PID=5f3a&STUDY_ID=s1&SESSION_ID=e1"
        page = stack.enter_context(visit(browser, link))
        page.on("requestfinished", lambda r: seen.append(r.url + str(r.response().headers)))
        expect(page.get_by_text(MARKUP)).to_be_visible()
        join(page)
        button(page, "Start").click()
        page.keyboard.press("1")  # before one viewing
        for position, trial in enumerate(trials):
            at_trial(page, f"{position} of 8" if position else "Practice")
            left, right = page.evaluate(
                "[...document.querySelectorAll('video')].map(v => [v.duration, v.played.end(0)])"
            )
            assert left == right == [0.36, 0.36]
            assert not trial.told or f"Choose {trial.told}," in page.inner_text("[data-part=question]")
            seen.append(page.content())
            assert "CODE123" not in page.content()
            if position == 6:
                process.kill()
            if position == 7:
                with full_disk(0, process.pid), page.expect_response(lambda response: response.status == 503):
                    page.keyboard.press(str(attentive(trial)))
            elif position % 2:
                page.locator(".scale button").nth(attentive(trial) - 1).dblclick()
            else:
                page.keyboard.press(str(attentive(trial)))
            if position == 2:
                at_trial(page, "3 of 8")
                page.reload()
            if position == 4:
                at_trial(page, "5 of 8")
                for way in (link, address + "#" + urlsplit(page.url).fragment):
                    with visit(browser, way) as other:
                        at_trial(other, "5 of 8")
            if position == 6:
                expect(page.get_by_text("The server is not answering")).to_be_visible()
                again = server("reenact-study", "serve", folder, "--port", urlsplit(address).port)
                process = stack.enter_context(again)[1]
        expect(page.get_by_text("CODE123")).to_be_visible()
        assert page.get_by_role("link", name="Submit and return").get_attribute("href").endswith("cc=CODE123")

        seen += [httpx.get(address + path).text for path in ("", "config", "gradio_api/info")]
        seen.append(httpx.post(address + "trial/state", json={"prolific_pid": "5f3a"}).text)
        assert not any(method in text for method in METHODS for text in seen)
        for path in (
            "study.sqlite",
            f"gradio_api/file={folder}/study.sqlite",
            f"gradio_api/file={folder}/media/index.json",
        ):
            assert b"SQLite" not in (reply := httpx.get(address + path)).content and "Xours" not in reply.text
    analysis = analyse(read_study(folder))
    assert (analysis.counts["included"], analysis.counts["ratings"], analysis.demographics["gender"]) == (
        1,
        6,
        {"Woman": 1},
    )
    assert {row.method: row.weighted_average for row in analysis.findings[1].table} == {
        "Qface2Qface": 3,
        "Xours": 4,
        "ZetaGAN": 2,
    }
    assert "5f3a,s1,e1" in export(folder) and not any(
        b"127.0.0.1" in p.read_bytes() for p in folder.glob("study.sqlite*")
    )


def test_the_demo_mounts_a_study_that_does_not_reach_its_files(browser, folder):
    with study_in_demo(folder) as address, visit(browser, address + "study") as page:
        join(page)
        at_trial(page, "Practice")
        page.keyboard.press("3")
        at_trial(page, "1 of 8")
        assert len(export(folder).splitlines()) == 2
        button(page, "Withdraw").click()
        button(page, "Delete them").click()
        expect(page.get_by_text("You have withdrawn")).to_be_visible()
        assert len(export(folder).splitlines()) == 1

        (upload,) = httpx.post(address + "gradio_api/upload", files={"files": b"private"}).json()
        assert httpx.get(f"{address}study/gradio_api/file={upload}").status_code == 404
        assert httpx.post(address + "study/gradio_api/upload", files={"files": b"x"}).status_code == 404


def test_the_example_needs_no_files_and_a_code_resumes_it(browser):
    with server("reenact-study", "serve", "--example") as (address, _), visit(browser, address) as page:
        join(page)
        at_trial(page, "Practice")
        page.keyboard.press("3")
        at_trial(page, "1 of 14")
        code = page.inner_text("[data-part=token]")
        button(page, "New participant").click()
        page.get_by_text("Started in another browser?").click()
        page.get_by_label("Your resume code").fill(code.lower())
        button(page, "Resume").click()
        at_trial(page, "1 of 14")

        # The first call gets no reply, and so runs out of time. The second is refused, and is the last.
        calls = []
        page.evaluate(
            "() => { const real = AbortSignal.timeout; AbortSignal.timeout = (ms) => real.call(AbortSignal, ms / 20) }"
        )
        page.route("**/trial/rate", lambda route: (calls.append(route), len(calls) > 1 and route.fulfill(status=422)))
        page.keyboard.press("3")
        expect(page.get_by_text("The server refused this step (error 422)")).to_be_visible()
        tried = len(calls)
        page.wait_for_timeout(700)
        assert len(calls) == tried > 1


def test_two_tabs_are_one_participant_who_can_resume_a_full_study(browser, folder):
    edit(folder, "participants = 6", "participants = 1")
    with study_alone(folder) as address, visit(browser, address) as page:
        (second := page.context.new_page()).goto(address)
        expect(button(second, "I agree to take part")).to_be_visible()
        for tab in (page, second):
            join(tab)
            at_trial(tab, "Practice")
        code = page.inner_text("[data-part=token]")
        assert second.inner_text("[data-part=token]") == code
        with visit(browser, address) as other:
            expect(other.get_by_text("all the participants it needs")).to_be_visible()
            other.get_by_text("Started in another browser?").click()
            other.get_by_label("Your resume code").fill(code)
            button(other, "Resume").click()
            at_trial(other, "Practice")

        # The first tab holds the next trial's clips. They are not those of whoever joins there next.
        button(second, "Withdraw").click()
        button(second, "Delete them").click()
        expect(second.get_by_text("You have withdrawn")).to_be_visible()
        page.keyboard.press("3")
        with page.expect_request(lambda r: r.url.endswith("/clip") and r.post_data_json["position"] == 1):
            join(page)
            at_trial(page, "Practice")
