"""The goals that every memory can perform without having been taught them."""

HOME = "home"
LOOK_AT = "look_at"
POINT_AT = "point_at"
BUILT_IN_GOALS = (HOME, LOOK_AT, POINT_AT)
PERSON_TARGET = "person"  # The default target: whoever triggered the goal, else the nearest person.
