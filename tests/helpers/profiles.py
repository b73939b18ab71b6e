"""Robot profiles for processes, which load them from a file."""

import yaml


def write_profile_copy(robot, path, **changes):
    """Write the profile of `robot` to `path`, with `changes` to its top-level keys."""
    profile = yaml.safe_load(robot.profile.path.read_text())
    profile |= {"urdf": str(robot.profile.urdf), **changes}
    path.write_text(yaml.safe_dump(profile, sort_keys=False))
