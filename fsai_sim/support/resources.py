"""Where the package's data files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent

# pip and colcon copy the data into the package; a checkout keeps it beside the package.
SHARE = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parent
