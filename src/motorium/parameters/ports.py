"""The TCP port of the studio."""

from motorium.errors import InvalidArgumentError

DEFAULT_STUDIO_PORT = 8765
_MAX_PORT = 65535


def validate_port(parameter: str, port: int | str) -> int:
    """Return `port` as an integer, or raise an InvalidArgumentError that names `parameter`."""
    if not str(port).isdecimal() or int(port) > _MAX_PORT:
        raise InvalidArgumentError(parameter, port, f"from 0 to {_MAX_PORT}")
    return int(port)
