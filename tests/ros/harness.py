"""Test harness that starts a real graph and drives it through its public ROS interfaces."""

from pathlib import Path

from motorium_interfaces.action import Perform, Teach
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from motorium.robot.profile import RobotProfile
from motorium.ros import topics
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.gazebo_config import resolve_gazebo_config
from motorium.ros.bringup.process_graph import Body, GraphConfig, build_gazebo_specs
from motorium.ros.bringup.supervisor import ProcessSupervisor
from motorium.ros.transport.message_conversion import ENCODER
from tests.ros.observer import GraphObserver

ALL_NODE_NAMES = [*process_specs.get_stage_names(), "kinematic_controller"]
MOTION_THRESHOLD_RAD_PER_S = 1.0  # Well above the velocity noise of a robot at rest.
QUEUE_DEPTH = 1000  # The observer spins only while a test waits, so messages accumulate.


def get_child_pids(pid):
    child_lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in child_lists for child in path.read_text().split()]


def get_node_pid(name, parent_pid):
    """Return the ID of the child process of `parent_pid` that runs the executable `name`."""
    return next(
        pid
        for pid in get_child_pids(parent_pid)
        if f"/{name}\0".encode() in Path(f"/proc/{pid}/cmdline").read_bytes()
    )


def encode_span(start_s, end_s):
    """Return the fields of a `teach` goal that select a span of the recorded stream."""
    return {"start": ENCODER.encode_time(start_s), "end": ENCODER.encode_time(end_s)}


def format_simulation_arguments(**parameters):
    """Return the ROS arguments for `parameters` on a simulated robot, which starts enabled."""
    return process_specs.format_ros_arguments({**process_specs.SIMULATION_PARAMETERS, **parameters})


class GraphHarness:
    """Process supervisor, observer and clients of one graph.

    Args:
        stack: An ExitStack, which stops the processes and destroys the observer when it closes.
        log_path: Receives the output of all processes.
    """

    def __init__(self, stack, log_path):
        self.log_path = log_path
        log_file = stack.enter_context(log_path.open("w"))
        self.processes = stack.enter_context(ProcessSupervisor(log_file))
        self.observer = stack.enter_context(GraphObserver(self.check_processes))
        self.wait_until = self.observer.wait_until
        self.enter_context = stack.enter_context
        self._action_clients = {}
        stack.callback(self._destroy_action_clients)

    def read_log(self):
        return self.log_path.read_text()

    def check_processes(self):
        """Fail if a process has exited. A crashed node may be respawned, so check the log too."""
        self.processes.check_processes()
        assert "Traceback" not in self.read_log()

    def start_command(self, *argv):
        """Start `motorium` with `argv`. Any exit status but 0 fails the test."""
        command = process_specs.build_cli_command(*map(str, argv))
        return self.processes.start_process(command, allow_exit=True)

    def start_graph(self, memory, *argv):
        """Start `motorium up`, wait until the graph is ready, and return the process."""
        process = self.start_command("up", "--memory", memory, *argv)
        self.observer.wait_for_graph()
        return process

    def start_nodes(self, names, **parameters):
        """Start each node in its own process, and return the processes by node name."""
        arguments = format_simulation_arguments(**parameters)
        return {
            name: self.processes.start_process(
                process_specs.ProcessSpec(name).build_command(arguments), allow_exit=True
            )
            for name in names
        }

    def start_gazebo(self, **options):
        """Start Gazebo. `options` are those of `resolve_gazebo_config`."""
        gazebo_config = resolve_gazebo_config(**options)
        robot = options.get("robot", "")
        config = GraphConfig(
            Body.GAZEBO, RobotProfile.load(robot), {"robot": robot}, gazebo=gazebo_config
        )
        self.processes.start_processes(build_gazebo_specs(config))

    def replay(self, recording, rate=0):
        """Run `motorium replay` to completion. A `rate` of 0 is as fast as possible."""
        player = self.start_command("replay", recording, "--rate", rate)
        self.wait_until(lambda: player.poll() == 0, "the replay to end")

    def record_messages(self, topic, qos=QUEUE_DEPTH):
        """Subscribe to `topic`, and return the list to which its messages are appended."""
        messages = []
        self.observer.node.create_subscription(topic.message_type, topic.name, messages.append, qos)
        return messages

    def call_trigger(self, service_name):
        return self.call_service(Trigger, service_name, Trigger.Request())

    def set_parameters(self, node_name, **values):
        """Set each parameter independently, and return whether each was accepted."""
        parameters = [Parameter(name, value=value) for name, value in values.items()]
        request = SetParameters.Request(parameters=[p.to_parameter_msg() for p in parameters])
        response = self.call_service(SetParameters, f"{node_name}/set_parameters", request)
        return [result.successful for result in response.results]

    def perform(self, name="", on_feedback=None, **fields):
        """Send a goal to the `perform` action, and return its handle."""
        return self.send_goal("perform", Perform, Perform.Goal(name=name, **fields), on_feedback)

    def teach(self, on_feedback=None, **fields):
        """Send a goal to the `teach` action, and return its handle."""
        return self.send_goal("teach", Teach, Teach.Goal(**fields), on_feedback)

    def perform_and_wait(self, name="", on_feedback=None, **fields):
        return self.wait_for_result(self.perform(name, on_feedback, **fields))

    def teach_and_wait(self, **fields):
        return self.wait_for_result(self.teach(**fields))

    def wait_for_future(self, future, description="a response"):
        self.wait_until(future.done, description)
        return future.result()

    def wait_for_result(self, goal):
        return self.wait_for_future(goal.get_result_async(), "the goal's result").result

    def wait_for_diagnostic(self, node_name, text):
        """Wait for a new diagnostic status of `node_name` whose message contains `text`."""
        reports = []
        subscription = self.observer.node.create_subscription(
            topics.DIAGNOSTICS.message_type, topics.DIAGNOSTICS.name, reports.append, QUEUE_DEPTH
        )
        self.wait_until(
            lambda: any(
                status.name == f"/{node_name}" and text in status.message
                for report in reports
                for status in report.status
            ),
            f"{node_name} to report {text!r}",
        )
        self.observer.node.destroy_subscription(subscription)

    def wait_for_motion(self):
        self.observer.wait_for_joint_state(
            lambda state: abs(state.velocities).max() > MOTION_THRESHOLD_RAD_PER_S,
            "the robot to move",
        )

    def wait_for_zero_velocity(self):
        """Return the first new joint state whose velocities are all zero."""
        return self.observer.wait_for_joint_state(
            lambda state: not state.velocities.any(), "zero joint velocities"
        )

    def call_service(self, service_type, name, request):
        client = self.observer.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready, f"service {name!r}")
        return self.wait_for_future(client.call_async(request), f"a response from {name!r}")

    def send_goal(self, name, action_type, goal, on_feedback=None):
        if name not in self._action_clients:
            self._action_clients[name] = ActionClient(self.observer.node, action_type, name)
        client = self._action_clients[name]
        self.wait_until(client.server_is_ready, f"action server {name!r}")
        future = client.send_goal_async(goal, on_feedback)
        return self.wait_for_future(future, f"a goal response from {name!r}")

    def _destroy_action_clients(self):
        for client in self._action_clients.values():
            client.destroy()
