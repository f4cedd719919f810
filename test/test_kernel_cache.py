"""An edit to any file that a kernel imports is never answered from the cache."""

import os
import shutil
import subprocess
import sys

from fsai_sim.support.resources import PACKAGE

KERNEL = """
from fsai_sim.support.compiling import kernel
from fsai_sim.support.relay import ROWS

@kernel
def count():
    return ROWS
"""
ASK = "from fsai_sim.support.counting import count; print(count(), len(count.stats.cache_hits))"


def test_an_edit_to_a_file_of_constants_changes_a_cached_kernel(tmp_path):
    support = tmp_path / "fsai_sim" / "support"
    support.mkdir(parents=True)
    (support.parent / "__init__.py").touch()
    for file in (PACKAGE / "support").glob("*.py"):
        shutil.copy(file, support)
    (support / "counting.py").write_text(KERNEL)
    (support / "relay.py").write_text("from fsai_sim.support.constants import ROWS\n")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}

    def value_and_cache_hits(rows):
        (support / "constants.py").write_text(f"ROWS = {rows}\n")
        said = subprocess.check_output([sys.executable, "-Bc", ASK], cwd=tmp_path, env=environment)
        return tuple(map(int, said.split()))

    assert [value_and_cache_hits(rows) for rows in (15, 15, 16)] == [(15, 0), (15, 1), (16, 0)]
