"""Real servers and real Chromium, on this machine alone."""

import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

SCRIPTS = Path(sysconfig.get_path("scripts"))
MARKUP = "<img src=x onerror=alert(1)> **yes** {{value}} ${1 + 1}"
expect.set_options(timeout=40_000)


@contextmanager
def server(*command, cwd=None, **environment):
    """Yields the address and the process."""
    command = [SCRIPTS / command[0], *map(str, command[1:])]
    with subprocess.Popen(command, cwd=cwd, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line))), process
        finally:
            process.terminate()


@contextmanager
def chromium(*switches):
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=switches)


@contextmanager
def visit(browser, address, **options):
    """A new visitor's page. It must call no other host, and no script may fail or open a dialog."""
    with browser.new_context(**options) as context:
        context.set_default_timeout(40_000)
        page, hosts, trouble = context.new_page(), set(), []
        page.on("request", lambda request: hosts.add(urlparse(request.url).hostname))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        yield page
        assert hosts - {None} == {"127.0.0.1"} and not trouble


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
