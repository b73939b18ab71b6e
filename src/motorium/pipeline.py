"""The library's entry point: the stages of the live graph, applied to files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from motorium.application import teaching
from motorium.application.event_detection import EventDetector
from motorium.application.memory_editor import MemoryEditor, to_name_list
from motorium.application.recording_loader import RecordingLoader
from motorium.errors import (
    InvalidArgumentError,
    StorageError,
    add_path_to_errors,
)
from motorium.formats.trajectory_export import Performance
from motorium.memory import Memory, parse_name
from motorium.memory.built_in_goals import BUILT_IN_GOALS
from motorium.memory.plan_expansion import is_demonstrable
from motorium.memory.plans import PlanStep, ResponseRule
from motorium.messages import (
    ActionEvent,
    Objects,
    Share,
    WorldState,
)
from motorium.recognition import (
    RecognitionModel,
    RecognitionResult,
    get_recognizer_class,
)
from motorium.scene import normalize_object_name
from motorium.sequencing import parse_request
from motorium.utils.progress import track_progress
from motorium.utils.take_label import TakeLabel

if TYPE_CHECKING:
    from motorium.formats.expectations import Expectations
    from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
    from motorium.robot.model import Robot
    from motorium.translation import TranslationStage


class Pipeline(MemoryEditor):
    """Teaches, recognizes and performs with one memory and one robot, without ROS.

    A recording is a CSV, a bag, a motion capture file or a video. An `objects` argument is a
    CSV of `time,name,x,y,z`, or a topic of the bag. Every method raises a `MotoriumError` for
    errors that the user can correct, and logs warnings on the "motorium" logger.

    Args:
        memory: The memory's directory.
        robot: The path of a robot profile, or empty for the built-in humanoid.
        recognizer: "columns", or "published" for the paper's algorithm.
        source: Options for reading recordings: the fields of `RecordingLoader`, such as `mirrored`.
    """

    def __init__(
        self,
        memory: str | Path,
        robot: str | Path = "",
        recognizer: str = "columns",
        **source: Any,
    ) -> None:
        super().__init__(memory)
        self._profile_path = robot
        self._loader = RecordingLoader(**source)
        self._recognizer_name = recognizer
        self._recognizer_class = get_recognizer_class(recognizer)
        self._model: RecognitionModel | None = None

    def teach(
        self,
        action: str,
        *recordings: str | Path,
        counter_example: bool = False,
        objects: str | Path = "",
    ) -> Memory:
        """Add each recording as one take of `action`, atomically.

        A recording may also hold the robot's own joints: a CSV as `perform` writes it, or a bag of
        JointState or JointTrajectory. Such a take is performed, but not recognized.

        Args:
            counter_example: The motion is a negative example, which must match no action.
        """
        if not recordings:
            raise InvalidArgumentError("recordings", recordings, f"at least one take of {action!r}")
        labels = [TakeLabel(Path(recording), action) for recording in recordings]
        return self.teach_from_labels(labels, counter_example, objects)

    def teach_from_labels(
        self, labels: Iterable[TakeLabel], counter_example: bool = False, objects: str | Path = ""
    ) -> Memory:
        """Add a take for each label, atomically."""
        return self.add_takes(labels, counter_example, objects).memory

    def add_takes(
        self, labels: Iterable[TakeLabel], counter_example: bool = False, objects: str | Path = ""
    ) -> teaching.TeachResult:
        """Run `teach_from_labels`, but return the take numbers, quality reports and warnings."""
        conditions = list(self._store.read().conditions.values())
        get_robot = None if counter_example or objects else lambda: self._robot
        loader = self._create_loader(objects)
        new_takes = loader.load_takes(labels, counter_example, conditions, get_robot)
        return teaching.teach_action(self._store, new_takes)

    def teach_plan(
        self, name: str, kind: str, *recordings: str | Path, objects: str | Path = ""
    ) -> Memory:
        """Add each recording as a demonstration of a "routine" or a "task", atomically."""
        return self.add_demonstrations(name, kind, recordings, objects).memory

    def add_demonstrations(
        self, name: str, kind: str, recordings: Sequence[str | Path], objects: str | Path = ""
    ) -> teaching.TeachResult:
        """Run `teach_plan`, but return the numbers of the new demonstrations too."""
        loader, model = self._create_loader(objects), self._load_model()
        demonstrations = (
            (file, loader.load_observations(file, teaching.MAX_DEMONSTRATION_DURATION_S))
            for file in map(Path, recordings)
        )
        return teaching.teach_plan(
            self._store, model, self._recognizer_name, name, kind, demonstrations
        )

    def teach_response(
        self,
        action: str,
        recording: str | Path = "",
        states: Iterable[str] = (),
        object: str = "",
        objects: str | Path = "",
    ) -> ResponseRule:
        """Add a rule that performs `action` on the trigger in `recording`, while in `states`."""
        loader = self._create_loader(objects)
        frames = loader.load_observations(Path(recording)) if recording else []
        step = PlanStep(parse_name(action), normalize_object_name(object))
        result = teaching.teach_response(
            self._store,
            self._load_model(),
            self._recognizer_name,
            step,
            frames,
            to_name_list(states),
        )
        [rule_name] = result.take_numbers
        return result.memory.responses[rule_name]

    def recognize(self, recording: str | Path, objects: str | Path = "") -> RecognitionResult:
        """Classify a recording of one action."""
        model, file = self._load_model(), Path(recording)
        frames = self._create_loader(objects).load_observations(file)
        with add_path_to_errors(file):
            return model.recognize(frames)

    def spot(self, recording: str | Path, objects: str | Path = "") -> Iterator[ActionEvent]:
        """Yield the events that the live graph would publish for a recording of any length."""
        model = self._load_model()
        frames = self._create_loader(objects).iter_stream(Path(recording), model.memory)
        detector = EventDetector(model, self._recognizer_name)
        return detector.iter_events(track_progress(frames, "Spotting", "frames"))

    def verify_recording(
        self,
        recording: str | Path,
        expect: str | Path = "",
        *,
        update: bool = False,
        tolerance: float | None = None,
        imitate: bool = False,
        mirror: bool = False,
        states: Iterable[str] = (),
        objects: str | Path = "",
        scene: str | Path = "",
    ) -> "Expectations":
        """Replay a recording through all five stages, and return the expectations that it met.

        Args:
            expect: The expectations file. By default, the recording's path plus ".expected.yaml".
            update: Write that file instead of comparing with it.
            tolerance: The maximum shift of an event's start or end in seconds. None for the file's.
            imitate, mirror: As the parameters of the sequencing node.
            states: The environment states that are active throughout.
            scene: A CSV of the robot's objects. By default, a memory with object actions gets the
                recording's objects as they were first detected, and any other an empty scene.

        Raises:
            BehaviorMismatchError: The events or the robot's goals differ. It is an AssertionError.
        """
        from motorium.application import replay_verification  # Slow to import.

        replay = replay_verification.OfflineReplay(
            Path(recording), self._create_loader(objects), imitate, mirror, states, scene
        )
        model = self._load_model()
        return replay_verification.verify_replay(
            replay.recording,
            lambda: replay.simulate(*self._motion_stages, model, self._recognizer_name),
            expect,
            update,
            tolerance,
        )

    def perform(
        self,
        action: str | Mapping[str, float],
        speed: float = 1.0,
        repeat: int = 1,
        mirror: bool = False,
        object: str = "",
        objects: str | Path | Objects | WorldState = "",
        keep_tempo: bool = False,
        amplitude: float = 1.0,
    ) -> Performance:
        """Plan the validated trajectory of an action, routine or task, from the home pose.

        Args:
            action: A name, or a blend: "wave 0.7, salute 0.3" or {"wave": 0.7, "salute": 0.3}.
            speed: Factor on the demonstrated speed, reduced where the robot's limits require.
            repeat: The number of repetitions.
            mirror: Swap the left and right sides of the body.
            object: The object to manipulate instead of the demonstrated one.
            objects: A scene, or a file that gives each object's position at its first detection.
                With a live robot's world state, the motion starts from that state.
            keep_tempo: Where the limits bind, shrink a gesture instead of slowing it.
            amplitude: Factor on a gesture's displacement from its first pose.
        """
        from motorium.application.offline_simulator import simulate_request  # Slow to import.

        memory = self._store.read() if action in BUILT_IN_GOALS else self.memory
        blend = action if isinstance(action, str) else [Share(*item) for item in action.items()]
        request = parse_request(memory, blend, speed, repeat, mirror, object, keep_tempo, amplitude)
        if not isinstance(objects, str | Path):
            return simulate_request(*self._motion_stages, memory, request, objects)
        scene = self._create_loader(objects).load_initial_objects() if objects else None
        return simulate_request(*self._motion_stages, memory, request, scene)

    def export(self, path: str | Path, *actions: str, **perform_options: Any) -> list[Performance]:
        """Write `actions` as play_motion2 motions (`.yaml`), or in sequence as a `.gif`.

        Return each motion as it will be played: by play_motion2, from key pose to key pose.

        Args:
            perform_options: Keyword arguments of `perform`.
        """
        from motorium.application import motion_export  # Slow to import.

        motion_export.check_export_arguments(Path(path), actions)
        names = track_progress(actions, "Planning", "motions")
        performances = [self.perform(name, **perform_options) for name in names]
        return motion_export.export_performances(Path(path), self._robot, actions, performances)

    @cached_property
    def _robot(self) -> "Robot":
        from motorium.robot.model import Robot  # Slow to import.

        return Robot.load(self._profile_path)

    @cached_property
    def _motion_stages(self) -> tuple["TranslationStage", "TrajectoryPlanner"]:
        # Imported lazily: they would double the start-up time of the other commands.
        from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
        from motorium.translation import TranslationStage

        return TranslationStage(self._robot), TrajectoryPlanner(self._robot)

    def _load_model(self) -> RecognitionModel:
        """Return the model of the latest revision, which is built once per revision."""
        memory = self.memory
        if not any(is_demonstrable(memory, name) for name in memory.actions):
            raise StorageError(f"The memory {self._store.path} has no action to recognize.")
        if not any(map(memory.get_valid_takes, memory.actions)):
            raise StorageError(f"Every action in the memory {self._store.path} is damaged.")
        if self._model is None or self._model.memory is not memory:
            self._model = RecognitionModel.from_memory(memory, self._recognizer_class)
        return self._model

    def _create_loader(self, objects: str | Path) -> RecordingLoader:
        return replace(self._loader, objects=objects)
