"""The Python client, with and without a running graph."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from rclpy.action import ActionClient

from motorium.errors import GoalError, MotoriumError, SilenceError
from motorium.pipeline import Pipeline
from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.ros.client import Client
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

SCRIPT_WITHOUT_CLOSE = """
from motorium import Client
client = Client("left", timeout=60)
client.wait_until_ready()
next(client.perform("bow", repeat=50, wait=False).follow())
"""


def test_calls_without_a_graph_time_out_and_name_the_missing_server():
    with Client("nobody", timeout=0.1) as client:
        for call in (client.stop, lambda: client.wait_until_ready(0.1), client.wait_for_action):
            with pytest.raises(SilenceError, match="motorium up"):
                call()
        with pytest.raises(MotoriumError, match="'repeat'"):
            client.perform("wave", repeat=-1)
        with pytest.raises(SilenceError, match="/nobody/perform"):
            client.perform("wave")
    for call in (client.stop, client.wait_for_action, lambda: client.perform("wave")):
        with pytest.raises(SilenceError, match="closed"):
            call()


@pytest.mark.slow
def test_client_teaches_subscribes_performs_and_stops(harness, writable_memory, tmp_path):
    corrupt_file = Pipeline(writable_memory).forget("wave").actions["bow"][0].skeleton_file
    corrupt_file.write_text("time\n")
    namespace_arguments = ("--ros-args", "-r", "__ns:=/left")
    parameter_arguments = process_specs.format_ros_arguments(
        {**process_specs.SIMULATION_PARAMETERS, "memory": str(writable_memory), "queue_timeout": 20}
    )
    graph = harness.start_command(
        "node",
        *process_specs.get_stage_names(),
        "kinematic_controller",
        *parameter_arguments,
        *namespace_arguments,
    )
    stream = write_skeleton_csv(tmp_path / "stream.csv", generate_skeletons(5, "wave"))

    def start_replay():
        return harness.start_command("replay", stream, "--rate", 4, *namespace_arguments)

    with Client("left", timeout=60) as client, ThreadPoolExecutor() as threads:
        frames, events, states, teaching_flags, environment_messages = [], [], [], [], []
        client.on_teaching(teaching_flags.append)
        client.listen(topics.ENVIRONMENT, environment_messages.append)
        client.on_observation(frames.append)
        client.on_event(lambda _: 1 / 0)
        client.on_event(events.append)
        client.on_joint_state(states.append)
        client.wait_until_ready()
        assert client.get("memory") == str(writable_memory)

        player = start_replay()
        harness.wait_until(lambda: player.poll() == 0, "the replay")
        assert client.teach("hi", span=(frames[0].stamp, frames[-2].stamp)).result.examples == 1
        event_future = threads.submit(client.wait_for_action, "hi", timeout=60)
        start_replay()
        assert event_future.result().action == "hi"
        harness.wait_until(lambda: event_future.result() in events, "the callback")
        client.set_state("door open")
        harness.wait_until(lambda: environment_messages and True in teaching_flags, "both messages")
        assert (environment_messages[0].name, environment_messages[0].active) == ("door open", True)

        progress = []
        client.perform({"hi": 1, "bow": 1}, speed=3, wait=False).wait(
            lambda goal: progress.append(goal.progress)
        )
        assert len(progress) > 1 and progress == sorted(progress)
        with pytest.raises(GoalError, match="'moonwalk'") as error_info:
            client.perform("moonwalk")
        assert error_info.value.code == "UNKNOWN_ACTION"

        goal = client.perform("hi", repeat=50, wait=False)
        threads.submit(goal.cancel)
        with pytest.raises(GoalError) as error_info:
            goal.wait()
        assert error_info.value.code == "CANCELLED"

        pending_stops = [client.stop]
        client.on_status(lambda status: status.progress and pending_stops and pending_stops.pop()())
        with pytest.raises(GoalError) as error_info:
            client.perform("hi", repeat=50)
        assert error_info.value.code == "STOPPED"
        client.enable()
        client.clear_obstacles()

        client.set(speed=1, imitate=True, person=3)
        assert list(map(client.get, ("speed", "imitate", "person"))) == [1.0, True, "3"]
        assert repr(client.get("queue_timeout")) == "20.0"
        with pytest.raises(MotoriumError, match="imitate must be of type bool, got 'yes'"):
            client.set(imitate="yes")
        for invalid in ({"speed": 9}, {"speed": True}, {"memory": "elsewhere"}, {"colour": "red"}):
            with pytest.raises(MotoriumError, match=next(iter(invalid))):
                client.set(**invalid)

        with Client("left", timeout=60) as other:
            other.wait_until_ready()
            other.on_status(lambda status: status.progress and other.close())
            orphaned_goal = other.perform("hi", repeat=50, wait=False)
            harness.wait_until(lambda: orphaned_goal.done, "the cancellation")
        assert orphaned_goal.result.error_code == orphaned_goal.result.CANCELLED

        statuses = []
        client.on_status(statuses.append)
        subprocess.run([sys.executable, "-c", SCRIPT_WITHOUT_CLOSE], check=True)
        harness.wait_until(
            lambda: any(status.done and status.action == "bow" for status in statuses),
            "the final status",
        )
        assert statuses[-1].error_code.name == "CANCELLED"

        goal = client.perform("hi", repeat=50, wait=False)
        harness.wait_until(lambda: goal.progress, "motion")
        harness.processes.stop_process(graph, signal.SIGKILL)
        client.timeout = 0.3
        with pytest.raises(SilenceError):
            goal.wait()
        assert states
    assert f"Take 1 of 'bow' is damaged: {corrupt_file}" in harness.log_path.read_text()


@pytest.mark.slow
def test_close_leaves_no_goal_running_that_is_sent_concurrently(harness, action_memory):
    harness.start_graph(action_memory)
    with Client(timeout=60) as client:
        client.wait_until_ready()
        requester, wait_until = client._requester, client._requester.wait_until

        def close_before_the_sender_resumes(condition, description, *args):
            if description == "a callback to return":
                harness.wait_for_motion()
                requester.wait_until = perform_during_close
                client.close()
            wait_until(condition, description, *args)

        def perform_during_close(condition, description, *args):
            wait_until(condition, description, *args)
            if description == "the cancellation":
                with pytest.raises(SilenceError, match="closed"):
                    client.perform("bow", wait=False)

        requester.wait_until = close_before_the_sender_resumes
        goal = client.perform("wave", repeat=50, wait=False)
    assert goal.result.error_code == goal.result.CANCELLED


def test_action_clients_are_destroyed_after_the_executor_stops(monkeypatch):
    """Otherwise a status that arrives at that moment is a segmentation fault in rclpy."""
    was_spinning, destroy = [], ActionClient.destroy
    with Client("nobody") as client:
        thread = client._requester.run_on_executor(threading.current_thread)
        monkeypatch.setattr(
            ActionClient,
            "destroy",
            lambda action_client: (was_spinning.append(thread.is_alive()), destroy(action_client)),
        )
    assert was_spinning == [False, False]
