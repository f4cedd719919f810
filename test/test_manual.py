import math

import pytest

from fsai_sim.controllers.manual import JoyTuning, KeyboardTuning, Keys, joy_command
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.parameters import load_vehicle

CAR = load_vehicle()


@pytest.mark.parametrize(
    ("typed", "speed", "steer_deg"),
    [
        ("wWa", 2, 3),
        ("\x1b[A\x1bOA\x1b[C", 2, -3),
        ("w" * 50 + "d" * 50, 3, -21),
        ("wwaa x", 0, 0),
        ("wsss\x1b[15~é", 0, 0),
    ],
)
def test_keys_move_the_wanted_speed_and_the_steering(typed, speed, steer_deg):
    keys = Keys(CAR, KeyboardTuning())
    keys.press(typed, speed_now=0.0)
    assert (keys.speed, math.degrees(keys.steer)) == pytest.approx((speed, steer_deg))
    assert (keys.command(0.5).throttle > 0, keys.command(0.5).brake > 0) == (speed > 0, speed == 0)


def test_the_sticks():
    assert joy_command(CAR, JoyTuning(), [-0.5, 0.4]) == (-CAR.max_steer_rad / 4, 0.4, 0)
    assert joy_command(CAR, JoyTuning(pedal_axis=2), [9, 0, -9]) == (CAR.max_steer_rad, 0, 1)
    with pytest.raises(InputError, match="has 1 axes"):
        joy_command(CAR, JoyTuning(), [0.0])
