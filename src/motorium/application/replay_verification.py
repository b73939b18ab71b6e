"""The offline regression test of one recording against its expectations file."""

import logging
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from motorium.application.behavior_log import BehaviorLog
from motorium.application.memory_editor import to_name_list
from motorium.application.offline_simulator import OfflineSimulator
from motorium.application.recording_loader import RecordingLoader
from motorium.errors import BehaviorMismatchError, InvalidArgumentError, RecordingError
from motorium.formats.expectations import Expectations, format_expectations, read_expectations
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import NO_OBJECTS, EnvironmentState, ErrorCode
from motorium.recognition import RecognitionModel, RecognitionStage
from motorium.simulation.simulated_detector import IDEAL_DETECTOR
from motorium.translation import TranslationStage
from motorium.utils.atomic_output import write_outputs
from motorium.utils.progress import track_progress

EXPECTATIONS_SUFFIX = ".expected.yaml"  # Appended to the recording's whole name.
_MIN_STABLE_CONFIDENCE = 0.8  # Further takes often add, remove or move an event below this.


@dataclass(frozen=True)
class OfflineReplay:
    """A recording and the conditions of its replay, as in `Pipeline.verify_recording`."""

    recording: Path
    loader: RecordingLoader
    imitate: bool
    mirror: bool
    states: Iterable[str]
    scene: str | Path

    def simulate(
        self,
        translation_stage: TranslationStage,
        planner: TrajectoryPlanner,
        model: RecognitionModel,
        recognizer_name: str,
    ) -> BehaviorLog:
        """Run the recording through all five stages, and return the events and the goals."""
        memory, objects, log = model.memory, NO_OBJECTS, BehaviorLog()
        if self.scene:
            objects = RecordingLoader(objects=self.scene).load_initial_objects()
        elif memory.object_action_names:
            objects = self.loader.load_recorded_objects(self.recording)
        simulator = OfflineSimulator(
            translation_stage, planner, memory, objects, recognizer_name, IDEAL_DETECTOR
        )
        simulator.on_report = log.add_message
        simulator.sequencing_stage.set_parameters(
            imitate=self.imitate, follow=False, mirror=self.mirror
        )
        simulator.route(None, [EnvironmentState(name, True) for name in to_name_list(self.states)])
        frames = self.loader.iter_stream(self.recording, memory)
        simulator.run_recording(
            RecognitionStage(model), track_progress(frames, "Replaying", "frames")
        )
        return log


def verify_replay(
    recording: Path,
    run_replay: Callable[[], BehaviorLog],
    expect: str | Path,
    update: bool,
    tolerance: float | None,
) -> Expectations:
    """Compare the result of `run_replay` with a file, or write it. See `Pipeline.verify_recording`.

    The arguments and the file are validated first, since the replay may take minutes.
    """
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise InvalidArgumentError("tolerance", tolerance, "a finite number of seconds, at least 0")
    if not recording.exists():
        raise RecordingError("The recording does not exist.", recording)
    named_path = recording if recording.name not in ("", "..") else recording.resolve()
    path = Path(expect or f"{named_path}{EXPECTATIONS_SUFFIX}")
    if update and path.suffix.lower() not in (".yaml", ".yml"):
        raise InvalidArgumentError("expect", str(path), "a .yaml file in order to be updated")
    if not update and not path.exists():
        raise RecordingError("The file does not exist; `motorium test --update` writes it.", path)
    # An update reads the file too, so that it never replaces another kind of file.
    expected = read_expectations(path) if path.exists() else Expectations(events=(), goals=())
    if tolerance is not None:
        expected = expected.model_copy(update={"tolerance": tolerance})

    log = run_replay()
    for status in log.final_statuses.values():
        if status.error_code not in (ErrorCode.OK, ErrorCode.PREEMPTED):
            warning = "%s: The goal %r failed: %s"
            logging.getLogger("motorium").warning(warning, recording, status.action, status.message)
    if update:
        for event in log.events:
            if event.confidence < _MIN_STABLE_CONFIDENCE:
                warning = "%s: Further takes may change the uncertain event %s."
                logging.getLogger("motorium").warning(warning, recording, event)
        expected = log.build_expectations(expected.model_copy(update={"goals": ()}))
        write_outputs({path: format_expectations(expected).encode()})
    elif mismatch := log.describe_mismatch(expected):
        raise BehaviorMismatchError(f"{recording} differs from {path}: {mismatch}")
    return expected
