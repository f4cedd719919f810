"""Controllers that press Ctrl-C themselves, each at an awkward moment."""

import ctypes
import signal
import time
from contextlib import suppress

import numpy as np
from numba import njit

from fsai_sim.controllers.lookahead import LookaheadController

_raise_signal = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))


@njit
def signal_in_a_kernel(number):
    """numba runs Python code, and with it the signal's handler, to hand over the arrays."""
    _raise_signal(number)
    return np.zeros(1), np.zeros(1)


class InAKernel(LookaheadController):
    def step(self, observation):
        if observation.time_s > 2:
            self.interrupt()
        return super().step(observation)

    def interrupt(self):
        signal_in_a_kernel(int(signal.SIGINT))


class ThenHangs(InAKernel):
    def interrupt(self):
        signal.raise_signal(signal.SIGINT)
        time.sleep(3600)


class ThenHangsInKernels(InAKernel):
    def interrupt(self):
        signal_in_a_kernel(int(signal.SIGINT))
        while True:
            signal_in_a_kernel(int(signal.SIGALRM))


class ThenSwallowsIt(InAKernel):
    def interrupt(self):
        with suppress(BaseException):
            signal.raise_signal(signal.SIGINT)
            time.sleep(3600)
        time.sleep(3600)


class ThenHangsInACallback(ThenHangs):
    def interrupt(self):
        ctypes.CFUNCTYPE(None)(super().interrupt)()


class HangsUp(InAKernel):
    def interrupt(self):
        signal.raise_signal(signal.SIGHUP)
