"""Selection of the Fast DDS profiles in `config/`. Other middlewares ignore them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from motorium import resources

DEFAULT_PROFILE_NAME = "fastdds.xml"
HARDWARE_GATE_PROFILE_NAME = "fastdds_gate.xml"

_PROFILE_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_JAZZY_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"  # Later distributions warn about it.
_TRANSPORTS_VARIABLE = "FASTDDS_BUILTIN_TRANSPORTS"
_LOCAL_PROFILE_NAMES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def build_dds_environment(profile_name: str) -> dict[str, str]:
    """Return the variables that select a profile, or none if another one is already selected."""
    variables = _PROFILE_VARIABLE, _JAZZY_PROFILE_VARIABLE
    if any(map(os.environ.get, variables)) or any(map(os.path.exists, _LOCAL_PROFILE_NAMES)):
        return {}
    is_jazzy = os.environ.get("ROS_DISTRO") == "jazzy"
    variable = _JAZZY_PROFILE_VARIABLE if is_jazzy else _PROFILE_VARIABLE
    return {variable: str(resources.get_config_path(profile_name))}


def build_hardware_gate_environment() -> dict[str, str]:
    """Return the gate's profile and its transport, except where the user has selected their own.

    With shared memory, a subscriber that is suspended while it holds its port's lock blocks the
    publisher for seconds. The transport is not in the profile, because the discovery range
    LOCALHOST would add a second UDP transport to it. That range ignores the variable.
    """
    variables = build_dds_environment(HARDWARE_GATE_PROFILE_NAME)
    if variables and not os.environ.get(_TRANSPORTS_VARIABLE):
        variables[_TRANSPORTS_VARIABLE] = "UDPv4"
    return variables


@contextmanager
def use_default_dds_profile() -> Iterator[None]:
    """Select the profile while the process creates its first node, which loads it.

    The variables are removed afterwards, since a child process would take them for the user's.
    """
    variables = build_dds_environment(DEFAULT_PROFILE_NAME)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
