"""`python -m fsai_sim` is the `fsai` command."""

from fsai_sim.cli.main import main

main()
