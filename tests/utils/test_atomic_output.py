import errno
import os
import stat
from pathlib import Path

import pytest

from motorium.utils.atomic_output import stage_output, write_outputs
from tests.helpers.resource_limits import limit_file_size


def test_no_file_is_replaced_unless_all_are_written(tmp_path):
    small_path, large_path = tmp_path / "small", tmp_path / "large"
    write_outputs({small_path: b"old", large_path: b"old"})
    with limit_file_size(100), pytest.raises(OSError, match="File too large") as raised:
        write_outputs({small_path: b"new", large_path: bytes(101), tmp_path / "last": b"new"})
    assert raised.value.filename == str(large_path)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old", b"old"]


def test_interrupted_write_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), stage_output(tmp_path / "out") as staged_path:
        staged_path.write_text("partial")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_symbolic_link_and_permissions_are_preserved(tmp_path):
    target_path, link_path = tmp_path / "target", tmp_path / "link"
    target_path.touch(0o600)
    link_path.symlink_to(target_path.name)
    write_outputs({link_path: b"new"})
    assert link_path.is_symlink() and target_path.read_bytes() == b"new"
    assert stat.S_IMODE(target_path.stat().st_mode) == 0o600


def test_new_file_has_the_default_permissions(tmp_path):
    (tmp_path / "reference").touch()
    write_outputs({tmp_path / "directory/out": b""})
    assert (tmp_path / "directory/out").stat().st_mode == (tmp_path / "reference").stat().st_mode


def test_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_outputs({tmp_path / "pipe": b"data"})
        assert reader.read() == b"data"


def test_redirected_descriptor_is_written_in_place(tmp_path):
    with (tmp_path / "redirected").open("w+b") as file:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")
        write_outputs({tmp_path / "stdout": b"data"})
        assert file.read() == b"data"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can create a file of another user")
def test_owner_and_group_are_preserved(tmp_path):
    (path := tmp_path / "out").touch()
    os.chown(path, 1234, 5678)
    write_outputs({path: b"new"})
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_file_in_a_read_only_directory_is_written_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path)  # Root ignores the mode.
    with (tmp_path / "out").open("w+b") as file:
        write_outputs({tmp_path / "out": b"data"})
        assert file.read() == b"data"


def test_bind_mounted_file_is_overwritten(tmp_path, monkeypatch):
    def raise_busy_error(*_):
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))

    monkeypatch.setattr(Path, "replace", raise_busy_error)
    (path := tmp_path / "out").write_bytes(b"old content")
    write_outputs({path: b"new"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
