"""The studio's forms while the memory changes, on synthetic recordings, in headless Chromium."""

import shutil
from types import SimpleNamespace

import pytest

from motorium.pipeline import Pipeline
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv
from tests.studio.browser import expect, open_page, run_studio

pytestmark = [pytest.mark.slow, pytest.mark.browser]

ACTION_LABEL = "Action, routine or task"


@pytest.fixture(scope="module")
def editing_server(tmp_path_factory, action_memory):
    directory = tmp_path_factory.mktemp("editing")
    memory = shutil.copytree(action_memory, directory / "memory")
    recording = write_skeleton_csv(directory / "long.csv", generate_skeletons(3, *["bow"] * 15))
    with run_studio(recording, "--memory", memory) as (url, _):
        yield SimpleNamespace(url=url, memory=memory)


@pytest.fixture
def pipeline(editing_server, action_memory):
    """The server's memory, reset to `action_memory`."""
    shutil.copy(action_memory / "manifest.yaml", editing_server.memory)
    return Pipeline(editing_server.memory)


@pytest.fixture
def studio(editing_server, pipeline, browser):
    with open_page(browser, editing_server.url, height=800) as page:
        yield page


def test_replaced_routine_and_rebound_gesture_are_undone_in_order(studio, pipeline):
    expected_plans = pipeline.compose("greet", ["wave", "bow"]).plans
    expected_rule = pipeline.bind("wave", "bow")
    studio.select_tab("Compose")
    studio.wait_for_text(".compact-list", "when wave, do bow")
    studio.click_button("Add")
    studio.fill_field("Routine name", "greet")
    studio.click_button("Replace")
    studio.wait_for_text(".undo", "Changed greet")
    studio.select_option("Gesture", "wave")
    studio.select_option("Response", "kick")
    edits = ["Changed greet", "Changed when wave", "Forgot when wave", "Defined when wave"]
    for button, edit in zip(("Bind", "Unbind", "Bind"), edits[1:], strict=True):
        studio.click_button(button)
        studio.wait_for_text(".undo", edit)
    for edit in reversed(["Defined when wave", *edits[:-1]]):
        studio.click_button("Undo")
        studio.wait_for_text(".undo", edit)
        expect(studio.page.locator(".undo .q-spinner")).to_have_count(0)
    assert pipeline.memory.plans == expected_plans
    assert pipeline.memory.responses == {"when wave": expected_rule}
    studio.click_button("Redo")
    studio.wait_for_text(".undo", "Changed greet")


def test_handle_moves_only_with_the_pointer_and_bounds_can_be_typed(studio, pipeline):
    handles = studio.page.locator(".range-slider .q-slider__thumb")
    initial_box = handles.last.bounding_box()
    studio.fill_field("Start", 20)
    studio.get_field("End").clear()
    studio.get_field("End").press_sequentially("24.5")
    expect(handles.last).to_have_attribute("aria-valuenow", "24.5")
    assert handles.last.bounding_box()["x"] < initial_box["x"]
    for handle, x_px in ((handles.first, 2), (handles.last, 18)):
        handle.click(position={"x": x_px, "y": 10})
    studio.fill_field("Name", "typed")
    studio.click_button("Teach this segment")
    studio.wait_for_text(".take-status", "Taught 'typed'")
    expect(studio.get_field("Start")).to_have_value("20")
    expect(studio.get_field("End")).to_have_value("24.5")
    take = pipeline.memory.get_take("typed", 1)
    assert 19.9 < take.start < take.end <= 24.5

    studio.drag_handle(0, 0)
    expect(studio.get_field("Start")).to_have_value("0")
    expect(studio.get_field("End")).to_have_value("24.5")


def test_trim_keeps_the_bound_that_was_not_changed(studio, pipeline):
    untrimmed = pipeline.memory.get_take("wave", 1)
    studio.select_tab("Memory")
    studio.expand_entry("wave")
    studio.click_button("Trim take 1")
    studio.page.locator(".trimmer .q-slider__thumb").first.click(position={"x": 18, "y": 10})
    studio.fill_field("End", 2.5)
    studio.page.set_viewport_size({"width": 900, "height": 400})
    expect(studio.page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    studio.click_button("Apply trim")
    studio.wait_for_text(".undo", "Trimmed take 1 of wave")
    take = pipeline.memory.get_take("wave", 1)
    assert (take.start, take.end) == (untrimmed.start, pytest.approx(2.5, abs=0.05))


def test_forms_follow_a_rename_and_never_switch_to_another_action(studio, pipeline):
    studio.select_tab("Compose")
    studio.select_option("Step", "bow")
    studio.click_button("Add")
    studio.select_tab("Perform")
    studio.select_option(ACTION_LABEL, "bow")
    studio.select_option("Blend with", "kick")
    pipeline.rename("bow", "nod")
    pipeline.rename("kick", "punt")
    studio.wait_for_text(".q-select", ACTION_LABEL, "nod")
    studio.wait_for_text(".q-select", "Blend with", "punt")
    studio.select_tab("Compose")
    studio.wait_for_text(".compact-list", "1. nod")
    studio.select_tab("Perform")
    pipeline.forget("nod")
    expect(studio.page.get_by_role("button", name="Preview")).to_be_disabled()
    expect(studio.get_field(ACTION_LABEL)).to_have_value("")


def test_escape_closes_an_open_list_and_otherwise_stops(studio):
    stop_requests = []
    studio.page.on("request", lambda request: request.method == "POST" and stop_requests.append(1))
    studio.open_list("Type")
    studio.page.keyboard.press("Escape")
    expect(studio.page.get_by_role("listbox")).to_have_count(0)
    assert not stop_requests
    studio.open_list("Type")
    with studio.page.expect_response("**/stop"):
        for _ in range(2):
            studio.page.keyboard.press("Escape")
    assert len(stop_requests) == 1


def test_disabled_routine_is_repaired(studio, pipeline, editing_server):
    expected_plans = pipeline.compose("greet", ["wave", "bow"]).plans
    manifest_path = editing_server.memory / "manifest.yaml"
    manifest_path.write_text(manifest_path.read_text().replace("do: bow", "do: nod"))
    studio.select_tab("Memory")
    studio.wait_for_text(".item", "greet", "routine, disabled")
    studio.expand_entry("greet")
    studio.wait_for_text(".item", "'greet' needs 'nod'")
    studio.select_option("Replace nod with", "bow")
    studio.wait_for_text(".undo", "Renamed nod to bow")
    assert pipeline.memory.plans == expected_plans


def test_steps_of_a_routine_are_corrected(studio, pipeline):
    pipeline.compose("greet", ["wave", "bow"])
    studio.select_tab("Memory")
    studio.expand_entry("greet")
    studio.click_button("Swap steps 1 and 2")
    studio.wait_for_text(".take", "1. bow")
    studio.select_option("New step", "kick")
    studio.click_button("Insert")
    studio.wait_for_text(".take", "3. kick")
    studio.click_button("Drop step 2")
    studio.wait_for_text(".take", "2. kick")
    assert list(map(str, pipeline.memory.plans["greet"].step_sequences[0])) == ["bow", "kick"]
    studio.select_option("New step", "look_at")
    studio.select_option("Toward a name, or x y z", "person")
    studio.fill_field("Toward a name, or x y z", "2 1 1.5")  # Without Enter.
    studio.page.get_by_role("button", name="Insert").focus()  # The open list may cover it.
    studio.page.keyboard.press("Enter")
    studio.wait_for_text(".take", "3. look_at 2 1 1.5")
