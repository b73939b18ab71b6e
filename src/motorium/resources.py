"""Location of `config/` and `urdf/` in a wheel, a checkout or a colcon install space."""

from functools import cache
from pathlib import Path


@cache
def share() -> Path:
    """Return the directory that contains `config/` and `urdf/`."""
    package = Path(__file__).resolve().parent
    wheel_share, checkout_root = package / "share", package.parents[1]
    colcon_shares = [prefix / "share" / "motorium_bringup" for prefix in package.parents]
    candidates = (wheel_share, checkout_root, *colcon_shares)
    return next(path for path in candidates if (path / "config/nodes.yaml").is_file())


def get_config_path(name: str) -> Path:
    """Return the path of the file `name` in `config/`."""
    return share() / "config" / name
