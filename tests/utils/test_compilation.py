"""Just-in-time compilation and its disk cache."""

import pytest

from motorium.utils.compilation import jit_compile


def add_one(value):
    return value + 1


@pytest.mark.slow
def test_function_compiles_without_a_writable_cache_directory(monkeypatch):
    locator_class = "numba.core.caching._CacheLocator"

    def raise_permission_error(_):
        raise PermissionError("The cache directory is read-only.")

    monkeypatch.setattr(f"{locator_class}.ensure_cache_path", raise_permission_error)
    assert jit_compile(add_one)(1) == 2
