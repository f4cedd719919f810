"""An AI on a raw CAN socket, with no library: it passes the two inspections and the demo.

fsai launch interface:=can mission:=inspection_a
fsai can exec -- python3 examples/can_inspection.py
"""

import math
import socket
import struct
from collections.abc import Iterator

FRAME = struct.Struct("=IB3x8s")
DRIVING = 3
MOTOR_RPM_PER_WHEEL_RPM, METRES_PER_TURN, PERIOD_S = 3.5, 2 * math.pi * 0.2525, 0.01
Steps = Iterator[None]  # each `yield` waits for the VCU's next frames


class Ai:
    def __init__(self) -> None:
        self.bus = socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW)
        self.bus.bind(("vcan0",))
        self.handshake = self.state = self.mission = 0
        self.angle = self.lock = self.rpm = self.heading = 0.0
        self.steer = self.torque = self.wheel_rpm = self.brake = 0.0
        self.finished = self.emergency_stop = False

    def run(self) -> None:
        steps = None
        while self.state < 4 or steps is None:
            self.listen()
            if self.state == DRIVING:
                steps = steps or self.drive()
                next(steps, None)
            for identifier, data in self.frames().items():
                self.bus.send(FRAME.pack(identifier, len(data), data))

    def listen(self) -> None:
        """Until the next status frame."""
        while True:
            identifier, _, data = FRAME.unpack(self.bus.recv(FRAME.size))
            if identifier == 0x523:
                self.angle, self.lock = (tenths / 10 for tenths in struct.unpack("<hH", data[:4]))
            elif identifier == 0x525:
                self.rpm = max(struct.unpack("<4H", data))
            elif identifier == 0x611 and self.rpm:  # the gyro, in deg/s
                self.heading += struct.unpack("<f", data[:4])[0] * PERIOD_S
            elif identifier == 0x520:
                self.handshake, self.state, self.mission = data[0] & 1, data[2] & 15, data[2] >> 4
                return

    def frames(self) -> dict[int, bytes]:
        # The car stays OFF until status 1 confirms the mission that was chosen on it.
        status = 3 if self.finished else 2 if self.state == DRIVING else int(self.mission != 0)
        flags = self.emergency_stop | status << 4 | (self.state == DRIVING) << 6
        limit = round(MOTOR_RPM_PER_WHEEL_RPM * self.wheel_rpm)
        drive = struct.pack("<HH", round(10 * self.torque), limit)
        return {
            0x510: bytes([self.handshake, flags, 0, 0, 0, 0, 0, 0]),
            0x511: drive,
            0x512: drive,
            0x513: struct.pack("<h", round(10 * self.steer)),
            0x514: bytes([round(2 * self.brake)] * 2),
        }

    def drive(self) -> Steps:
        if self.mission in (5, 7):
            for steer in (self.lock, -self.lock, 0.0):
                self.steer = steer
                while abs(self.angle - self.steer) > 0.2:
                    yield
        if self.mission == 5:
            yield from self.spin_up(200, 8.0)
            yield from self.stop()
            self.finished = True
        elif self.mission == 6:
            yield from self.spin_up(50, 2.0)
            self.emergency_stop = True
        else:
            yield from self.travel(10.5)
            yield from self.stop()
            yield from self.travel(10.5)
            self.emergency_stop = True

    def spin_up(self, rpm: float, seconds: float) -> Steps:
        self.torque = 50.0
        while self.rpm < rpm + 2:
            self.wheel_rpm = min(self.wheel_rpm + rpm * PERIOD_S / seconds, rpm + 10)
            yield

    def travel(self, metres: float) -> Steps:
        self.torque, self.wheel_rpm, self.brake = 150.0, 165.0, 0.0
        while metres > 0:
            self.steer = -2 * self.heading  # a real car does not run straight at zero
            metres -= self.rpm / 60 * METRES_PER_TURN * PERIOD_S
            yield

    def stop(self) -> Steps:
        self.torque, self.wheel_rpm, self.brake = 0.0, 0.0, 50.0  # never both torque and brake
        while self.rpm > 0:
            yield
        yield from [None] * 50


if __name__ == "__main__":
    Ai().run()
