"""`python -m fsai_sim.nodes EXECUTABLE [--ros-args ...]`"""

import sys

from fsai_sim.nodes.runtime.process import main

sys.exit(main(sys.argv.pop(1)))
