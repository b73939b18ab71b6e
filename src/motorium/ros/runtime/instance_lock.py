"""Host-wide named locks, which the kernel releases when their process dies."""

import hashlib
import socket


def acquire_instance_lock(name: str) -> socket.socket | None:
    """Lock `name` until the returned socket is closed. Return None if it is already locked."""
    lock = socket.socket(socket.AF_UNIX)
    try:  # An abstract address leaves no file, but is limited to about 100 bytes.
        lock.bind("\0motorium/" + hashlib.sha256(name.encode()).hexdigest())
    except OSError:
        lock.close()
        return None
    return lock
