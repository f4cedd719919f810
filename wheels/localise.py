"""Point the wheels' CMake exports at the local Python and numpy headers, not their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

HEADERS = {
    r"/opt/python/[^/]+/include/python[\d.]+": sysconfig.get_path("include"),
    r"/opt/python/[^/]+/lib/[^;\"]*/numpy/_?core/include": np.get_include(),
}

for export in Path(sys.prefix).glob("share/*/cmake/*.cmake"):
    text = original = export.read_text("utf-8")
    for theirs, ours in HEADERS.items():
        text = re.sub(theirs, ours, text)
    if text != original:
        export.unlink()  # it is a link to the file in uv's cache
        export.write_text(text, "utf-8")
