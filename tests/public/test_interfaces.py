"""The fields, defaults and constants of the public ROS types.

The comparison is exact and ordered, because any change of a field breaks wire compatibility.
"""

import pytest

from tests.helpers.oracles import REPOSITORY_ROOT

TIME = "builtin_interfaces/Time"
DEFINITIONS = {
    "msg/Skeleton.msg": "std_msgs/Header header, string person_id, string[] joint_names,"
    " geometry_msgs/Point[] positions",
    "msg/Objects.msg": "std_msgs/Header header, string[] names, geometry_msgs/Point[] positions,"
    " geometry_msgs/Vector3[] sizes, geometry_msgs/Quaternion[] orientations",
    "msg/EnvironmentState.msg": "string name, bool active",
    "msg/Grip.msg": "string hand, string object, bool closed",
    "msg/ActionEvent.msg": f"string kind, string action, {TIME} start, {TIME} end,"
    f" {TIME} announced, float64 confidence, string object, Place place, string target,"
    " string person_id, float64[] position, bool placed",
    "msg/ActionGuess.msg": f"{TIME} stamp, string action, float64 confidence,"
    " Candidate[] candidates, string person_id, float64[] position",
    "msg/EventExplanation.msg": "ActionEvent event, float64[] times, float64[] points,"
    " uint32 take, string[] limbs",
    "srv/ReportFalsePositive.srv": "ActionEvent event, string action, ---,"
    " bool success, string message, string name, uint32 take",
    "msg/Expectation.msg": "string kind, string name, string step, string object,"
    " float64 confidence, string[] seen, string[] remaining",
    "msg/MotionStatus.msg": "Ticket ticket, string action, float64 progress, bool done,"
    " uint8 error_code, string message, bool interim, string[] steps, uint32 step,"
    " bool translating, TempoReport tempo",
    "msg/TempoReport.msg": "float64 requested_duration, float64 added_duration,"
    " string limiting_joint, float64 amplitude 1.0",
    "msg/GateState.msg": "bool enabled, bool robot_present, uint64 epoch",
    "msg/Place.msg": "string anchor, float64 ahead, float64 left, float64 up",
    "msg/Candidate.msg": "string action, float64 confidence",
    "msg/Share.msg": "string action, float64 share",
    "msg/TakeVerdict.msg": "bool kept, uint32 number, string message, string[] flaws",
    "msg/Ticket.msg": "uint64 goal, uint32 step, uint64 epoch, bool tentative",
    "action/Perform.action": "string name, Share[] blend, float64 speed 1.0, uint32 repeat 1,"
    " bool mirror, string object, bool keep_tempo, float64 amplitude 1.0, ---,"
    " uint8 OK=0, uint8 UNKNOWN_ACTION=1, uint8 DISABLED=2, uint8 NO_JOINT_STATES=3,"
    " uint8 REFUSED=4, uint8 STOPPED=5, uint8 CANCELLED=6, uint8 PREEMPTED=7,"
    " uint8 TRACKING_ERROR=8, uint8 TIMEOUT=9, uint8 NO_OBJECT=10, uint8 STEP_FAILED=11,"
    " uint8 BLOCKED=12, uint8 error_code, string message, TempoReport tempo, ---,"
    " float64 progress, string step",
    "action/Teach.action": "string name, float64 duration 5.0, uint32 takes 1, float64 countdown,"
    f' {TIME} start, {TIME} end, bool counter_example, string kind "action", string object,'
    " bool joint_space, ---, uint8 OK=0, uint8 REFUSED=1, uint8 BUSY=2, uint8 CANCELLED=3,"
    " uint8 error_code, string message, uint32 examples, string[] flaws, TakeVerdict[] verdicts,"
    " ---, string COUNTDOWN=countdown, string RECORDING=recording, string LEARNING=learning,"
    " string phase, uint32 take, float64 countdown, float64 progress, TakeVerdict[] verdicts",
}


@pytest.mark.parametrize("path", DEFINITIONS)
def test_definition_is_unchanged(path):
    lines = (REPOSITORY_ROOT / "src/motorium_interfaces" / path).read_text().splitlines()
    declarations = [" ".join(line.partition("#")[0].split()) for line in lines]
    assert list(filter(None, declarations)) == DEFINITIONS[path].split(", ")
