"""The studio on a recording of a synthetic person, in headless Chromium."""

import os
import re
import signal
import socket
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from motorium.cli import main
from motorium.memory import PlanStep
from tests.studio.browser import TIMEOUT_MS, expect, open_page, run_studio

pytestmark = pytest.mark.slow

MARKUP_NAME = "<b>x</b> [a](b) {1+1} {{1+1}} `${1+1}` </script> 挥手"
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "bW90b3JpdW0gc3R1ZGlvIQ==",
}
SOCKET_IO_PATH = "/_nicegui_ws/socket.io/?EIO=4&transport="
POLL_PERIOD_S = 0.005  # Well below the 0.1 s for which uvicorn drains its connections.


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not condition():
        assert time.monotonic() < deadline, f"Timed out waiting for {description}."
        time.sleep(POLL_PERIOD_S)


def get_http_status(url, path, headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=TIMEOUT_MS / 1000)
    try:
        connection.request("POST" if path == "/stop" else "GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def is_listening(url):
    with socket.socket() as client:
        return client.connect_ex((urlsplit(url).hostname, urlsplit(url).port)) == 0


@pytest.mark.browser
def test_teach_edit_compose_and_preview_without_ros(server, browser):
    pipeline = server.pipeline
    with open_page(browser, server.url) as studio:
        studio.wait_for_transient_text("Action detected.*wave")
        studio.fill_field("Name", "x" * 101)
        studio.click_button("Teach this segment")
        studio.wait_for_transient_text("name must be")
        studio.fill_field("Name", MARKUP_NAME)
        studio.drag_handle(1, 0.5)
        studio.click_button("Teach this segment")
        studio.wait_for_text(".take-status.success", f"Taught '{MARKUP_NAME}': good")
        assert pipeline.memory.get_action_takes(MARKUP_NAME)[0].end < 4.5
        studio.wait_for_transient_text(f"Action detected.*{re.escape(MARKUP_NAME)}")
        studio.click_button("Stop")

        studio.select_tab("Memory")
        studio.expand_entry("wave")
        studio.wait_for_text(".item", "Take 2", "good")
        studio.click_button("Replay take 2")
        studio.wait_for_text(".caption.person", "wave, take 2")
        untrimmed = pipeline.memory.get_take("wave", 2)
        studio.click_button("Trim take 2")
        studio.drag_handle(1, 0.5)
        studio.click_button("Apply trim")
        wait_until(
            lambda: pipeline.memory.get_take("wave", 2).end < untrimmed.end - 0.5, "the trim"
        )
        expect(studio.page.locator(".range-slider")).to_have_count(0)
        studio.click_button("Remove take 1")
        studio.wait_for_text(".item", "wave", "1 take")
        studio.wait_for_text(".undo", "Forgot take 1 of wave")
        assert pipeline.memory.get_take("wave", 1).skeleton_file == untrimmed.skeleton_file
        studio.click_button("Forget")
        expect(studio.page.locator(".item")).to_have_count(1)
        studio.wait_for_text(".undo", "Forgot wave")
        studio.click_button("Undo")
        studio.fill_field("New name", "hello")
        studio.click_button("Rename")
        studio.wait_for_text(".item", "hello")
        assert set(pipeline.memory.actions) == {"hello", MARKUP_NAME}

        studio.select_tab("Compose")
        for number, step in enumerate(("hello", MARKUP_NAME), 1):
            studio.select_option("Step", step)
            studio.click_button("Add")
            studio.wait_for_text(".compact-list", f"{number}. {step}")
        studio.click_button("Move step 2 up")
        studio.fill_field("Routine name", "greet")
        studio.click_button("Save")
        studio.wait_for_transient_text("Saved the routine")
        expected_steps = (PlanStep(MARKUP_NAME), PlanStep("hello"))
        assert pipeline.memory.plans["greet"].step_sequences == (expected_steps,)
        studio.select_option("Gesture", MARKUP_NAME)
        studio.select_option("Response", "greet")
        studio.fill_field("Min. confidence", 80)
        studio.fill_field("Cooldown", 5)
        studio.click_button("Bind")
        studio.wait_for_text(".compact-list", f"when {MARKUP_NAME}, do greet")
        [response] = pipeline.memory.responses.values()
        assert (response.min_confidence, response.cooldown_s) == (0.8, 5)

        studio.select_tab("Perform")
        studio.select_option("Action, routine or task", MARKUP_NAME)
        studio.select_option("Blend with", "hello")
        studio.click_button("Preview")
        studio.wait_for_text(".caption.robot", "Preview", f"{MARKUP_NAME} + hello")
        expect(studio.page.get_by_role("button", name="Perform")).to_be_disabled()
        expect(studio.page.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)

        studio.page.reload()  # The name is now embedded in the page's HTML source.
        studio.wait_for_text(".confidence", MARKUP_NAME)
        expect(studio.page.locator("b, a")).to_have_count(0)
        studio.click_button("Play or pause")
        studio.wait_for_transient_text(f"greet: step 2 of 2{re.escape(MARKUP_NAME)}hello")


@pytest.mark.browser
def test_stop_works_without_the_websocket_and_reports_failure(server, browser):
    page = browser.new_page()
    page.goto(server.url)
    page.wait_for_function("window.did_handshake")
    page.evaluate("void socket.disconnect()")
    expect(page.locator("#popup")).to_have_attribute("aria-hidden", "false")
    with page.expect_response("**/stop") as response_info:
        page.get_by_role("button", name="Stop").click()
    assert response_info.value.ok
    page.context.set_offline(True)
    page.keyboard.press("Escape")
    expect(page.get_by_text("Not stopped! The studio cannot be reached.")).to_be_visible()
    expect(page.locator(".frozen")).to_have_count(2)
    page.close()


@pytest.mark.parametrize(
    ("path", "headers", "expected_status"),
    [
        ("/", {}, 200),
        ("/stop", {}, 200),
        (f"{SOCKET_IO_PATH}polling", {}, 200),
        (f"{SOCKET_IO_PATH}websocket", WEBSOCKET_HEADERS, 101),
    ],
)
def test_cross_origin_requests_are_rejected(server, path, headers, expected_status):
    url, port = server.url, urlsplit(server.url).port
    forwarded_headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    link_headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    for accepted_headers in ({"Origin": url}, forwarded_headers, link_headers):
        assert get_http_status(url, path, headers | accepted_headers) == expected_status
    for rejected_headers in (
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": f"rebound.invalid:{port}", "Origin": f"http://rebound.invalid:{port}"},
        {"Host": f"localhost.rebound.invalid:{port}"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert get_http_status(url, path, headers | rejected_headers) == 403, rejected_headers


@pytest.mark.browser
def test_page_cannot_be_embedded_in_an_iframe(server, browser):
    """The iframe has the same origin, so it passes every other check."""
    page = browser.new_page()
    page.goto(f"{server.url}/openapi.json")
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.set_content(f"<iframe src='{server.url}'></iframe>", wait_until="commit")
    page.close()


def test_port_in_use_is_reported_with_its_flag(server, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
        argv = ["studio", str(server.recording), "--memory", str(tmp_path), "--port", port]
        assert main(argv) == 2
    expected_message = f"--port must be an available TCP port (Address already in use), got {port}"
    assert expected_message in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["--mirrored"], ["--scene-frame", ""]])
def test_recording_option_is_rejected_on_a_live_graph(capsys, arguments):
    assert main(["studio", *arguments]) == 2
    assert f"{arguments[0]} requires a recording" in capsys.readouterr().err


def test_second_sigint_causes_no_traceback(server, tmp_path):
    """`ros2 launch` forwards the SIGINT that the terminal has already sent."""
    with run_studio(server.recording, "--memory", tmp_path) as (url, pid):
        assert get_http_status(url, "/stop", {}) == 200
        os.kill(pid, signal.SIGINT)
        # Two signals that are pending together would be delivered as one.
        wait_until(lambda: not is_listening(url), "the shutdown to begin")
        os.kill(pid, signal.SIGINT)
