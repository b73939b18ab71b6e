"""The setting that bounds a controller's step to a late trajectory."""

LIMITER_PARAMETER_NAME = "enforce_command_limits"  # Of ros2_control's controller manager.


def describe_missing_limiter(node_name: str) -> str:
    """Return why a remote controller without a limiter gets no motion, and the remedy."""
    return (
        f"Controller {node_name} may be on another host, where a late trajectory could exceed the"
        f" speed limits. Set {LIMITER_PARAMETER_NAME}: true on its manager, or, if the robot limits"
        " joint speeds itself, controller_limits_speed: true in the profile."
    )
