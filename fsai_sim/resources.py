"""Where the package's data files are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# pip and colcon copy the data into the package; a checkout keeps it beside the package.
SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.parent
