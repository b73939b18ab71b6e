"""The studio on a running graph, in headless Chromium, with synthetic recordings."""

import asyncio
import signal

import numpy as np
import pytest

from motorium.errors import GoalError
from motorium.memory import MemoryStore
from motorium.messages import ErrorCode
from motorium.pipeline import Pipeline
from motorium.ros.client import Client
from motorium.studio.graph_source import GraphSource
from motorium.studio.session import StudioSession
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv
from tests.studio.browser import expect, launch_chromium, open_page, run_studio

pytestmark = pytest.mark.slow


@pytest.mark.browser
def test_page_teaches_recognizes_previews_performs_and_stops(harness, tmp_path):
    memory = tmp_path / "memory"
    supervisor = harness.start_graph(memory)
    with (
        run_studio() as (address, _),
        launch_chromium() as browser,
        open_page(browser, address) as studio,
    ):
        studio.wait_for_text(".caption.person", "No person tracked")
        studio.wait_for_text(".caption.robot", "Ready")

        studio.fill_field("Name", "wave")
        studio.fill_field("Takes", 2)
        studio.fill_field("Duration", 4)
        studio.fill_field("Countdown", 3)
        studio.page.get_by_role("button", name="Start teaching").dblclick()  # Starts one session.
        studio.wait_for_transient_text("wave[123]Take 1 of 2")
        for take in (1, 2):
            studio.wait_for_transient_text(f"GoTake {take} of 2")
            harness.replay(
                write_skeleton_csv(tmp_path / f"{take}.csv", generate_skeletons(take, "wave"))
            )
        studio.wait_for_transient_text("Learned2 of 2 stored")
        studio.wait_for_transient_text("GoodTaught 'wave'")
        expect(studio.page.locator(".take-status.success")).to_have_count(2)
        assert len(MemoryStore(memory).read().get_action_takes("wave")) == 2

        held_out_file = write_skeleton_csv(tmp_path / "held_out.csv", generate_skeletons(3, "wave"))
        player = harness.start_command("replay", held_out_file, "--loop")
        studio.wait_for_transient_text(r"wave([5-9]\d|100)%")
        studio.wait_for_transient_text("Action detected.*wave")
        harness.processes.stop_process(player, signal.SIGINT)

        studio.select_tab("Events")
        studio.wait_for_text(".item", "wave", "by right arm")

        studio.select_tab("Perform")
        studio.click_button("Preview")
        studio.wait_for_text(".caption.robot", "Preview", "wave")
        canvas = studio.page.locator("canvas").last
        first_screenshot = canvas.screenshot()
        harness.wait_until(lambda: canvas.screenshot() != first_screenshot, "the preview to move")
        assert harness.observer.trajectories == []

        # The wave then lasts 55 s. On a loaded machine, a click can take over 10 s.
        assert harness.set_parameters("trajectory_generation", speed=0.2) == [True]
        studio.page.get_by_role("slider", name="Speed").click(position={"x": 1, "y": 10})
        studio.wait_for_text(".controls", "25%")
        studio.click_button("Perform")
        studio.wait_for_text(".caption.robot", "Performing", "wave")
        harness.observer.wait_for_joint_state(
            lambda state: np.abs(state.positions).max() > 0.3, "the arm to rise"
        )
        studio.click_button("Stop")
        studio.wait_for_text(".caption.robot", "Stopped")
        harness.wait_until(lambda: harness.observer.results, "the goal to end")
        assert harness.observer.results[0].error_code is ErrorCode.STOPPED
        harness.wait_for_zero_velocity()

        expect(studio.page.get_by_role("button", name="Perform")).to_be_disabled()
        original_size = studio.page.viewport_size
        studio.page.set_viewport_size({"width": 360, "height": 740})
        expect(studio.page.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)
        studio.page.set_viewport_size(original_size)
        studio.click_button("Enable")
        expect(studio.page.get_by_role("button", name="Enable")).to_be_hidden()
        studio.page.get_by_text("Imitate each action").click()
        with Client() as client:
            harness.wait_until(lambda: client.get("imitate"), "the parameter to be set")
            explanations = []
            client.on_explanation(explanations.append)
            harness.wait_until(lambda: explanations, "the earlier event's explanation")
            assert "'not wave'" in client.report_false_positive(explanations[-1].event)
            studio.page.keyboard.press("Escape")
            harness.wait_until(lambda: client.gate and not client.gate.enabled, "the gate to close")

        harness.processes.stop_process(supervisor, signal.SIGINT)
        studio.wait_for_text(".diagnostics", "No response from the ROS graph")
        expect(studio.page.get_by_role("button", name="Enable")).to_be_hidden()


def test_preview_starts_from_the_measured_pose(harness, action_memory, robot):
    harness.start_graph(action_memory)
    session = StudioSession(Pipeline(action_memory), MemoryStore(action_memory), robot)
    with Client() as client:
        session.graph_source = GraphSource(client, robot, action_memory, session.view_state)
        client.perform("cheer", speed=0.25, wait=False)
        harness.wait_until(
            lambda: np.abs(session.robot_state.joint_positions).max() > 0.5, "the arms to rise"
        )
        asyncio.run(session.stop())
        harness.wait_until(lambda: harness.observer.results, "the goal to end")
        stop_positions = harness.wait_for_zero_velocity().positions
        harness.wait_until(
            lambda: np.allclose(session.robot_state.joint_positions, stop_positions),
            "the session's joint state",
        )
        asyncio.run(session.start_preview("kick", action="kick"))
    assert np.abs(stop_positions - robot.home).max() > 0.3
    np.testing.assert_allclose(
        session.preview_clip.sample_frame(0).joint_positions, stop_positions, atol=0.01
    )


@pytest.mark.browser
def test_page_opens_before_the_graph_and_reports_its_absence(harness, writable_memory):
    Pipeline(writable_memory).compose("greet", ["wave", "bow"])
    with (
        run_studio() as (address, _),
        launch_chromium(webgl=False) as browser,
        open_page(browser, address) as studio,
    ):
        studio.wait_for_text(".waiting", "No response from the ROS graph")
        supervisor = harness.start_graph(writable_memory)
        studio.wait_for_text(".caption.robot", "Ready")

        studio.fill_field("Name", "greet")
        studio.click_button("Start teaching")
        studio.wait_for_text(".notification", "'greet' is already the name of a routine")
        expect(studio.page.locator(".teaching")).to_be_hidden()
        with Client() as client:
            with pytest.raises(GoalError, match="already the name of a routine"):
                client.teach("greet", countdown=60)

            client.perform("wave", speed=0.25, repeat=20, wait=False)
            studio.wait_for_text(".caption.robot", "Performing")
            studio.open_list("Type")
            studio.page.keyboard.press("Escape")
            studio.wait_for_text(".caption.robot", "Stopped")

        harness.processes.stop_process(supervisor, signal.SIGINT)
        studio.wait_for_text(".diagnostics", "No response from the ROS graph")
        studio.fill_field("Name", "new")
        studio.click_button("Start teaching")
        studio.wait_for_text(".notification", "Start one with: motorium up")
        studio.click_button("Stop")
        studio.wait_for_text(".notification", "Not stopped yet!")

        harness.start_nodes(["pose_ingestion"])  # A graph that responds, but cannot teach.
        studio.wait_for_text(".diagnostics", "No diagnostics received from action_recognition")
        studio.click_button("Start teaching")
        studio.wait_for_text(".notification", "No response from action_recognition")
        studio.select_tab("Perform")
        studio.page.get_by_text("Imitate each action").click()
        studio.wait_for_text(".notification", "No response from the ROS graph yet")
