"""The Events tab on a recording, in headless Chromium."""

import pytest

from tests.studio.browser import open_page

pytestmark = [pytest.mark.slow, pytest.mark.browser]


def test_event_is_replayed_beside_its_take_and_reported_with_one_click(server, browser):
    with open_page(browser, server.url) as studio:
        studio.select_tab("Events")
        studio.wait_for_text(".item", "wave", "by right arm")
        studio.page.get_by_role("button", name="Replay wave").first.click()
        studio.wait_for_text(".caption.person", "Event replay", "wave")
        studio.page.get_by_role("button", name="False positive").first.click()
        studio.wait_for_text(".item", "Stored as a take of not wave")
    assert list(server.pipeline.memory.counter_examples) == ["not wave"]
