# The internal form of Objects, used between the stages.

builtin_interfaces/Time stamp
string[] names
float64[] positions  # x, y, z for each name.
float64[] sizes
float64[] lifetimes  # Empty, or seconds for each name. Zero is unlimited.
string[] deleted_names
RejectedObject[] rejections
float64[] rotations  # Empty, or a row-major 3x3 matrix for each name. NaN if unknown.
