"""Margins to joint limits and collisions, and the grasp radius, shared by all stages."""

JOINT_LIMIT_MARGIN_RAD = 0.01  # Paths are clamped to this distance from a position limit.
PATH_CLEARANCE_M = 0.012  # Paths that bring two collision shapes closer are deformed.

# A pose that must be reached exactly has larger margins, so it is neither clamped nor deformed.
POSE_JOINT_LIMIT_MARGIN_RAD = 0.03
POSE_CLEARANCE_M = 0.014

GRASP_RADIUS_M = 0.06  # Maximum distance from the palm to the center of a graspable object.

# The fractions of the limits that a planned motion uses.
SPEED_LIMIT_FRACTION = 0.95  # A margin below the limit that the validator checks.
ACCELERATION_LIMIT_FRACTION = 0.7  # The remainder is reserved for braking.
