"""Real write failures, caused by a resource limit of the test process."""

import resource
from contextlib import contextmanager


@contextmanager
def limit_file_size(max_bytes):
    """Make each write beyond `max_bytes` of a file fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
