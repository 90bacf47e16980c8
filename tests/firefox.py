"""Real Firefox, through Mozilla's own driver. Playwright can drive only a Firefox of its own making."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import ElementNotInteractableException, NoSuchElementException
from marionette_driver.marionette import Marionette
from serving import free_port

_SETTINGS = {
    "media.navigator.streams.fake": "true",
    "media.navigator.permission.disabled": "true",
    "dom.disable_beforeunload": "false",
    "network.proxy.type": 1,  # Firefox's own calls to Mozilla go nowhere. It never uses a proxy for 127.0.0.1.
    **{f"network.proxy.{kind}": '"127.0.0.1"' for kind in ("http", "ssl")},
}


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address):
        self.driver.navigate(address)
        self.js("(window.failures = [], addEventListener('error', (e) => failures.push(e.message)))")
        self.js("addEventListener('unhandledrejection', (e) => failures.push(String(e.reason)))")

    def js(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", arguments, sandbox=None)

    def until(self, expression, *arguments):
        return Wait(self.driver, 40, 0.05).until(
            lambda _: self.js(expression, *arguments), message=expression + str(arguments)
        )

    def sees(self, text):
        self.until("document.body.innerText.includes(arguments[0])", text)

    def click(self, text):
        def clicked(driver):
            found = driver.find_elements(By.XPATH, f'//*[self::button or self::label][normalize-space()="{text}"]')
            ready = [one for one in found if one.is_displayed() and one.is_enabled()]
            return bool(ready) and not ready[-1].click()

        passing = NoSuchElementException, ElementNotInteractableException
        Wait(self.driver, 40, 0.05, passing).until(clicked, message=text)

    def type(self, selector, keys):
        self.until("document.querySelector(arguments[0])", selector).send_keys(keys)


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    port, nowhere = free_port(), free_port()
    ports = {"marionette.port": port, "network.proxy.http_port": nowhere, "network.proxy.ssl_port": nowhere}
    lines = (f'user_pref("{name}", {value});\n' for name, value in (_SETTINGS | ports).items())
    (profile / "user.js").write_text("".join(lines))
    words = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            driver = Marionette(port=port)
            driver.raise_for_port(60)
            driver.start_session({"strictFileInteractability": False})
            yield Firefox(driver)
            driver.delete_session()
        finally:
            process.terminate()
