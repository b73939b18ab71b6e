"""Helpers that start a real studio process and drive it with headless Chromium."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

from tests.helpers.recordings import skip_unless

skip_unless(
    find_spec("nicegui") and find_spec("playwright"), "nicegui or playwright is not installed"
)

from playwright.sync_api import expect, sync_playwright  # noqa: E402

TIMEOUT_MS = 60_000
expect.set_options(timeout=TIMEOUT_MS)
RECORD_TRANSIENT_TEXTS_JS = """
    window.recordedTexts = new Set();
    new MutationObserver(() => {
        const selector = ".prompt, .take-summary, .caption, .confidence, .notification, .plans";
        for (const node of document.querySelectorAll(selector)) recordedTexts.add(node.textContent);
    }).observe(document, { subtree: true, childList: true, characterData: true });
"""


@contextmanager
def run_studio(*arguments, python_arguments=("-m", "motorium")):
    """Yield the URL and PID of `motorium studio`, and assert a clean exit on SIGTERM."""
    argv = [sys.executable, *python_arguments, "studio", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            first_line = process.stdout.readline()
            assert first_line.startswith("The studio is at http://127.0.0.1:"), first_line
            yield first_line.split()[-1], process.pid
        finally:
            process.send_signal(signal.SIGTERM)
            output = process.stdout.read()
            print(output)
    assert (process.returncode, "Traceback" in output) == (0, False)


@contextmanager
def launch_chromium(webgl=True):
    """Yield a browser. WebGL is rendered in software, which takes most of a core."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    skip_unless(executable, "Chromium is not installed")
    with sync_playwright() as playwright:
        webgl_flag = "--enable-unsafe-swiftshader" if webgl else "--disable-3d-apis"
        flags = ["--disable-quic", "--disable-gpu-compositing", webgl_flag]
        browser = playwright.chromium.launch(executable_path=executable, args=flags)
        yield browser
        browser.close()


@contextmanager
def open_page(browser, url, width=900, height=600, scale=0.5):
    """Yield a `StudioPage`, and assert that it logs no error and contacts no other host."""
    page = browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=scale)
    page.set_default_timeout(TIMEOUT_MS)
    page.add_init_script(RECORD_TRANSIENT_TEXTS_JS)
    request_urls, errors = [], []
    page.on("request", lambda request: request_urls.append(request.url))
    page.on("pageerror", errors.append)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    try:
        with page.expect_websocket() as socket_info:
            page.goto(url)
        page.wait_for_function("window.did_handshake")
        yield StudioPage(page, socket_info.value)
    finally:
        page.close()
    assert [target for target in request_urls if not target.startswith((url, "data:"))] == []
    assert errors == []


class StudioPage:
    """A page object for the studio."""

    def __init__(self, page, socket):
        self.page, self.socket = page, socket

    def select_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def click_button(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def fill_field(self, label, value):
        self.get_field(label).fill(str(value))

    def open_list(self, label):
        self.page.locator(".q-select", has=self.get_field(label)).click()
        expect(self.page.get_by_role("listbox")).to_be_visible()

    def select_option(self, label, option):
        self.open_list(label)
        self.page.get_by_role("option", name=option, exact=True).click()
        # The portal outlives its list. Quasar can move the focus until it removes the portal.
        expect(self.page.locator("[id^=q-portal--menu]")).to_have_count(0)

    def expand_entry(self, name):
        self.page.locator(".item .name").get_by_text(name, exact=True).click()

    def drag_handle(self, index, fraction):
        """Drag handle 0 or 1 of the range slider to `fraction` of its track."""
        track = self.page.locator(".range-slider .q-slider__track").bounding_box()
        self.page.locator(".range-slider .q-slider__thumb").nth(index).hover()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + fraction * track["width"], track["y"], steps=3)
        self.page.mouse.up()

    def get_field(self, label):
        return self.page.get_by_label(label, exact=True)

    def wait_for_text(self, selector, *texts):
        """Wait until a visible element that matches `selector` contains all of `texts`."""
        locator = self.page.locator(selector)
        for text in texts:
            locator = locator.filter(has_text=text)
        expect(locator.first, f"{selector} never displayed {texts}").to_be_visible()

    def wait_for_transient_text(self, pattern):
        """Wait until a text that matches `pattern` has been displayed, however briefly or early."""
        self.page.wait_for_function(
            "(pattern) => [...recordedTexts].some((text) => new RegExp(pattern).test(text))",
            arg=pattern,
            polling=50,
        )
