"""The state that all open pages share, and the threads that run blocking calls for them."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from motorium.application.event_review import describe_report, report_false_positive
from motorium.errors import MotoriumError
from motorium.memory import Memory, MemoryStore
from motorium.memory.plans import list_steps
from motorium.memory.watcher import MemoryWatcher
from motorium.messages import NO_OBJECTS, EventExplanation, Objects, Observation
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.studio.preview_playback import LoopingClip, build_robot_clip
from motorium.studio.recording_source import RecordingSource
from motorium.studio.robot_meshes import RobotMeshes
from motorium.studio.view_state import RobotViewState, ViewState

if TYPE_CHECKING:
    from motorium.studio.graph_source import GraphSource

_MAX_CONCURRENT_CALL_COUNT = 64  # Far more graph calls than are ever made, so Stop never queues.


class StudioSession:
    """One memory and one robot, with either a `graph_source` or a `recording_source`.

    Attributes:
        objects: The scene for previews when the source is a recording.
        replay_clip: A stored take, displayed instead of the tracked person.
        comparison_clip: Viewport frames of an event beside a take, displayed likewise.
        preview_clip: A planned motion, displayed as a translucent robot.
    """

    def __init__(self, pipeline: Pipeline, store: MemoryStore, robot: Robot) -> None:
        self.pipeline, self.store, self.robot = pipeline, store, robot
        self._memory_watcher = MemoryWatcher(store)
        self._memory_watcher.load_memory(lambda memory: memory)  # Fails early if it is unreadable.
        self.robot_meshes = RobotMeshes(robot)
        self.shapes_json = json.dumps(self.robot_meshes.shapes).encode()
        self.view_state = ViewState()
        self.objects: Objects = NO_OBJECTS
        self.graph_source: GraphSource | None = None
        self.recording_source: RecordingSource | None = None
        self.replay_clip: LoopingClip[Observation] | None = None
        self.comparison_clip: LoopingClip[dict[str, Any]] | None = None
        self.preview_clip: LoopingClip[RobotViewState] | None = None
        self._library_executor = ThreadPoolExecutor(1)
        self._graph_executor = ThreadPoolExecutor(_MAX_CONCURRENT_CALL_COUNT)
        self._preview_token: object = None
        self._model_memory: Memory | None = None
        self._model_errors: list[str] = []

    @property
    def memory(self) -> Memory:
        """The last revision that could be read."""
        return self._memory_watcher.memory

    @property
    def robot_state(self) -> RobotViewState:
        """The robot's state, which is the home pose if there is no graph."""
        if self.graph_source:
            state = self.graph_source.world_state
            return RobotViewState(state.joint_positions, state.base_pose, state.objects)
        return RobotViewState(self.robot.home, np.zeros(3), self.objects)

    @property
    def object_names(self) -> list[str]:
        """The sorted names of the objects in the robot's scene or in any routine or task."""
        steps = (step for plan in self.memory.plans.values() for step in list_steps(plan))
        names = {s.object_name for s in steps if not self.memory.is_aiming_goal(s.name)}
        return sorted(names.union(self.robot_state.objects.names) - {""})

    @property
    def is_robot_moving(self) -> bool:
        """Whether the robot is executing a goal or following a person."""
        is_following = self.graph_source and self.graph_source.parameters.get("follow")
        return bool(self.view_state.active_motion or is_following)

    @property
    def diagnostics(self) -> list[str]:
        """A message for each current problem of the memory or the graph."""
        source_messages = self.graph_source.diagnostics if self.graph_source else self._model_errors
        return self._memory_watcher.get_diagnostics() + source_messages

    async def run_in_worker[T, *Ts](self, job: Callable[[*Ts], T], *args: *Ts) -> T:
        """Run a library call on the worker thread, which serializes such calls."""
        return await asyncio.wrap_future(self._library_executor.submit(job, *args))

    async def call_graph[Result](self, request: Callable[[], Result]) -> Result:
        """Run a blocking request to the graph, concurrently with any others."""
        return await asyncio.wrap_future(self._graph_executor.submit(request))

    async def reload_memory(self) -> None:
        """Load the latest revision, whichever process wrote it, and rebuild a recording's model."""
        memory, source = self._memory_watcher.poll_memory(), self.recording_source
        if source and memory is not self._model_memory:
            self._model_memory, self._model_errors = memory, []
            try:
                source.set_model(await self.run_in_worker(source.build_model, memory))
            except MotoriumError as error:
                self._model_errors = [str(error)]

    async def start_preview(self, title: str, **perform_options: Any) -> None:
        """Plan a motion from the robot's state, and preview it unless it was dismissed meanwhile.

        Args:
            perform_options: Keyword arguments of `Pipeline.perform`.
        """
        self._preview_token = token = object()
        initial_state = self.graph_source.world_state if self.graph_source else self.objects
        performance = await self.run_in_worker(
            lambda: self.pipeline.perform(**perform_options, objects=initial_state)
        )
        if self._preview_token is token:
            self.preview_clip = build_robot_clip(title, performance)

    async def report_false_positive(self, explanation: EventExplanation, action: str) -> str:
        """Store an event as a take of `action`, or as a counter-example, and return a summary."""
        self.comparison_clip = None
        if self.graph_source:
            report = self.graph_source.client.report_false_positive
            return await self.call_graph(lambda: report(explanation.event, action))
        result = await self.run_in_worker(report_false_positive, self.store, explanation, action)
        return describe_report(result)

    def clear_overlays(self) -> None:
        """Dismiss any replay, preview or teaching result."""
        self.replay_clip = self.comparison_clip = self.preview_clip = self._preview_token = None
        if self.graph_source:
            self.graph_source.teaching_session.dismiss_result()

    def advance(self) -> None:
        """Advance playback to the current time. Real motion of the robot dismisses a preview."""
        if self.recording_source:
            self.recording_source.advance()
        if self.view_state.active_motion:
            self.preview_clip = None

    async def stop(self) -> None:
        """Stop the overlays, playback and the robot, and only then cancel teaching."""
        self.clear_overlays()
        if self.recording_source:
            self.recording_source.is_playing = False
        if self.graph_source:
            await self.call_graph(self.graph_source.client.stop)
            await self.call_graph(self.graph_source.teaching_session.cancel)
