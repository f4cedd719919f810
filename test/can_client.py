"""The example AI, with one mistake that it makes once the wheels turn. Run under `can exec`."""

import sys

from examples.can_inspection import Ai


class Careless(Ai):
    moving = False

    def drive(self):
        self.torque, self.wheel_rpm = 100.0, 100.0
        while self.rpm < 50:
            yield
        self.moving = True

    def frames(self):
        mistake = sys.argv[1] if self.moving else ""
        self.emergency_stop, self.finished = mistake == "estop", mistake == "finished"
        self.brake = 20.0 * (mistake == "both")
        self.handshake *= mistake != "echo"
        frames = super().frames()
        if mistake == "neutral":
            frames[0x510] = bytes([self.handshake, 2 << 4]) + bytes(6)
        if mistake.startswith("0x"):
            del frames[int(mistake, 16)]
        return frames


Careless().run()
