"""Just-in-time compilation of inner loops."""

from collections.abc import Callable
from functools import cache, wraps

# Sums may be reordered, which lets them use SIMD. NaN and infinity keep their meaning.
_FAST_MATH_FLAGS = {"arcp", "contract", "nsz", "reassoc"}


def jit_compile[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` with Numba at its first call, and cache the machine code on disk.

    Only a change to the file of `function` invalidates that cache, so it must take the constants
    of other files as arguments, except the skeleton's joints, which never change. It cannot call
    another function with this decorator.
    """

    @cache
    def load_dispatcher() -> Callable[P, R]:
        import numba  # Takes 0.5 s and 130 MB, which most processes need not spend.

        try:
            return numba.njit(cache=True, error_model="numpy", fastmath=_FAST_MATH_FLAGS)(function)
        except RuntimeError:  # No cache directory is writable, as for a service without a home.
            return numba.njit(error_model="numpy", fastmath=_FAST_MATH_FLAGS)(function)

    @wraps(function)
    def call_compiled(*args: P.args, **kwargs: P.kwargs) -> R:
        return load_dispatcher()(*args, **kwargs)

    return call_compiled
