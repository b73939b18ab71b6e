"""The goal handle, with an action server whose results the graph does not normally send."""

import pytest
from motorium_interfaces.action import Perform
from rclpy.action import ActionServer, GoalResponse

from motorium.errors import GoalError, SilenceError
from motorium.ros.client import Client


def respond_to_goal(request):
    """Reject "unknown". Its result then has the status UNKNOWN, as from a restarted server."""
    return GoalResponse.REJECT if request.name == "unknown" else GoalResponse.ACCEPT


def abort_goal(handle):
    handle.abort()
    return Perform.Result(error_code=99, message="Failed.")


@pytest.fixture
def perform_until_done(harness, client):
    server = ActionServer(
        harness.observer.node, Perform, "perform", abort_goal, goal_callback=respond_to_goal
    )

    def perform(name):
        goal = client.perform(name, wait=False)
        harness.wait_until(lambda: goal.done, f"the result of {name!r}")
        return goal

    yield perform
    server.destroy()


@pytest.fixture
def client(harness):
    with Client(timeout=120) as client:
        yield client


def test_unknown_error_code_raises_goal_error(perform_until_done):
    with pytest.raises(GoalError, match="Failed") as error_info:
        perform_until_done("wave").wait()
    assert error_info.value.code == "99"


def test_timed_out_goal_is_released_only_after_its_cancel_request(perform_until_done, client):
    awaited, unobserved = (perform_until_done("unknown") for _ in range(2))
    with pytest.raises(SilenceError):
        awaited.wait()
    latest = perform_until_done("wave")
    assert client._goals == [latest, unobserved]
