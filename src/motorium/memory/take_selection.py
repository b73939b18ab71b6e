"""Selection of the takes from which the robot's motion is derived."""

from collections.abc import Sequence
from statistics import multimode

import numpy as np

from motorium.body.limb_targets import compute_limb_targets
from motorium.errors import RecordingError
from motorium.memory.snapshot import Memory
from motorium.memory.takes import Take
from motorium.scene import Interaction
from motorium.utils.array_math import compute_norm, interpolate_linear

_COMPARISON_FRAME_COUNT = 24  # Of each take, to find the medoid.
_MAX_TAKE_COUNT = 3  # Each costs the same time again, and a fourth would change little.


def select_performed_takes(memory: Memory, action: str) -> list[Take]:
    """Return the take of `action` that is performed, followed by any that may be averaged in.

    That is the user's selection, else the last consistent take with an object, or the last in
    joint space, else the most representative take.

    Raises:
        UnknownActionError: `memory` has no such action.
        RecordingError: The selected take is damaged, or every take is.
    """
    takes = memory.get_action_takes(action)
    if take_number := memory.selected_takes.get(action):
        take = memory.get_take(action, take_number)
        if error := memory.get_take_error(take):
            raise RecordingError(
                f"The selected take {take_number} of {action!r} is damaged: {error}"
            )
        return [take]
    return _select_default_takes(memory, takes)


def get_performed_interaction(memory: Memory, action: str) -> Interaction:
    """Return the interaction that the performed take of the object action `action` shows."""
    return memory.get_interaction(select_performed_takes(memory, action)[0])


def find_performed_take_number(memory: Memory, action: str, take_count: int | None = None) -> int:
    """Return the 1-based number of the take that is performed, or 0 if there is no valid take.

    Args:
        take_count: Consider only that many first takes, as before the others were taught.
    """
    if take_number := memory.selected_takes.get(action):
        return take_number
    takes = memory.actions.get(action, ())[:take_count]
    valid_takes = [take for take in takes if not memory.get_take_error(take)]
    return takes.index(_select_default_takes(memory, valid_takes)[0]) + 1 if valid_takes else 0


def _select_default_takes(memory: Memory, takes: Sequence[Take]) -> list[Take]:
    if takes and takes[-1].is_legacy:  # Release 0.1 performed the last take.
        return [takes[-1]]
    if endings := {
        take: memory.get_interaction(take).ending for take in takes if take.objects_file
    }:
        usual_endings = multimode(endings.values())  # Other takes have bounds that miss the action.
        takes = [take for take, ending in endings.items() if ending in usual_endings]
    exact_takes = [take for take in takes if take.objects_file or take.joint_names]
    return exact_takes[-1:] or select_representative_takes(takes)


def select_representative_takes(takes: Sequence[Take]) -> list[Take]:
    """Return the medoid take (the later one on a tie), followed by its nearest neighbours.

    A take with bad tracking, or of another variant of the action, would distort the mean.
    """
    if len(takes) == 1:
        return list(takes)
    paths = []
    for take in takes:
        times, directions = compute_limb_targets(take.motion)
        sample_times = np.linspace(0, times[-1], _COMPARISON_FRAME_COUNT)
        paths.append(interpolate_linear(sample_times, times, np.hstack(list(directions.values()))))
    features = np.reshape(paths, (len(takes), -1))
    distances = np.array([compute_norm(features - row) for row in features])
    medoid = len(takes) - 1 - int(distances.sum(axis=1)[::-1].argmin())
    radius = np.linalg.norm(paths[medoid] - paths[medoid].mean(axis=0))
    nearest = [i for i in distances[medoid].argsort() if distances[medoid, i] <= radius]
    indices = [medoid, *(i for i in nearest if i != medoid)]
    return [takes[i] for i in indices[:_MAX_TAKE_COUNT]]
