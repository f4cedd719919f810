"""Stages that end their own process, if nothing stops them."""

import sys


class Exits:
    def reset(self, briefing):
        pass

    def step(self, *inputs):
        sys.exit(0)


class ExitsAtOnce(Exits):
    def reset(self, briefing):
        sys.exit(0)
