"""The VCU on its bus, tick by tick. Frames are packed here by hand, apart from the DBC."""

import logging
import math
import socket
import struct
from itertools import groupby

import numpy as np
import pytest

pytest.importorskip("cantools")

from fsai_sim.controllers.driver import Driver
from fsai_sim.inputs.briefing import observation_of
from fsai_sim.sim.can.world import CanWorld
from fsai_sim.sim.car.vcu import VcuSettings
from fsai_sim.sim.referee.scorecard import Scorecard
from fsai_sim.sim.referee.status import Phase
from fsai_sim.sim.sensors.suite import SensorSuite
from fsai_sim.sim.setup import briefing_for, timeline_of
from fsai_sim.sim.tick_log import TickLog
from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.can.ai_end import AiEnd
from fsai_sim.vehicle.can.bus import Frame, LocalBus, join_bus, local_address, open_bus
from fsai_sim.vehicle.can.settings import CanSettings
from fsai_sim.vehicle.can.shutdown import HARDWARE_CAUSES
from fsai_sim.vehicle.vcu_codes import Fault, Mission, State
from helpers import is_clean, race_of, result_of


class Bench:
    def __init__(self, auto_start=True, **settings):
        settings = {"interface": "can", "track": "acceleration", "vcu__siren_s": 0.02} | settings
        race = race_of(**settings)
        self.world = CanWorld(race, auto_start, timeline_of(race))
        self.car, self.vcu = self.world.car, self.world.car.vcu
        self.ask = {"torque": (0, 0), "rpm": 0, "steer": 0, "brake": (0, 0)}
        self.ask |= {"status": 1, "direction": 0, "estop": 0, "echo": True, "spoil": {}}

    def run(self, ticks, **changes):
        ask = self.ask = self.ask | changes
        for _ in range(ticks):
            self.world.timeline.see(self.car.tick, 0.0)
            self.heard = {frame.id: frame.data for frame in self.world.frames()}
            flags = ask["estop"] | ask["status"] << 4 | ask["direction"] << 6
            sent = {
                0x510: bytes([self.heard[0x520][0] & ask["echo"], flags]) + bytes(6),
                0x511: struct.pack("<HH", 10 * ask["torque"][0], ask["rpm"]),
                0x512: struct.pack("<HH", 10 * ask["torque"][1], ask["rpm"]),
                0x513: struct.pack("<h", round(10 * ask["steer"])),
                0x514: bytes(2 * percent for percent in ask["brake"]),
            } | ask["spoil"]
            self.world.vcu_end.hear(Frame(*item) for item in sent.items() if item[1] is not None)
            self.world.step()
        return self

    def moving(self, ticks=100, **changes):
        assert self.run(30).vcu.state is State.DRIVING
        return self.run(
            ticks, **{"status": 2, "direction": 1, "torque": (100, 100), "rpm": 4000} | changes
        )

    def bits(self, identifier, start, size=1):
        return int.from_bytes(self.heard[identifier], "little") >> start & (1 << size) - 1

    def press_go(self, on=True):
        self.vcu.switch_go(on, self.car.request, self.car.state.steer)


def test_the_frames_have_their_lengths_periods_and_scalings():
    bench = Bench(sensors="noiseless").moving(101, steer=-5.5)
    lengths = {0x520: 8, 0x521: 6, 0x522: 6, 0x523: 6, 0x524: 5, 0x525: 8, 0x526: 8, 0x500: 8}
    lengths |= {0x120: 8, 0x600: 8, 0x610: 8, 0x611: 4, 0x628: 6}
    slower = {0x502: 5, 0x620: 3, 0x621: 8, 0x622: 7, 0x623: 7, 0x624: 4, 0x625: 8, 0x626: 4}
    assert {i: len(data) for i, data in bench.heard.items()} == lengths | slower | {0x627: 6}
    minutes, degrees, side = struct.unpack("<fHc", bench.heard[0x622])
    assert (degrees + minutes / 60, side) == (pytest.approx(1.0169, abs=1e-3), b"W")
    assert struct.unpack("<ff", bench.heard[0x621])[1] == pytest.approx(3.6 * 2.4, abs=1)
    car = bench.car.state
    assert set(bench.run(1).heard) == set(lengths)
    assert [bench.bits(0x520, *at) for at in ((9,), (10,), (11,), (16, 4), (20, 4))] == [
        1,
        1,
        1,
        3,
        1,
    ]
    assert struct.unpack("<hHH", bench.heard[0x521]) == (1000, 1000, 1950)
    assert struct.unpack("<hHh", bench.heard[0x523]) == (-55, 210, -55)
    rear_rpm = sum(struct.unpack("<4H", bench.heard[0x525])[2:]) / 2
    assert rear_rpm == pytest.approx(car.vx / 0.2525 * 60 / math.tau, abs=1)
    x, y, z = (0.00391 * 9.81 * value for value in struct.unpack("<3h", bench.heard[0x600][:6]))
    assert (x, y, z) == pytest.approx((car.ax, car.ay, 9.81), abs=0.04)
    assert struct.unpack("<f", bench.heard[0x611])[0] == pytest.approx(math.degrees(car.yaw_rate))


def test_the_handshake_flips_only_on_its_echo():
    bench = Bench()
    assert [bench.run(1).bits(0x520, 0) for _ in range(4)] == [0, 1, 0, 1]
    assert [bench.run(1, echo=False).bits(0x520, 0) for _ in range(4)] == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("mistake", "ticks", "cause", "flag", "frame", "words"),
    [
        ({"estop": 1}, 1, 1, 40, "0x510", "emergency stop"),
        ({"echo": False}, 11, 6, 45, "0x510", "not echoed"),
        *(({"spoil": {i: None}}, 10, 6, 45, hex(i), "did not come") for i in range(0x510, 0x515)),
        ({"spoil": {0x513: b"\0"}}, 10, 6, 45, "0x513", "1 bytes"),
        ({"direction": 0}, 1, 7, 46, "0x510", "not forward"),
        ({"status": 3}, 1, 8, 47, "0x510", "finished"),
        ({"brake": (0, 5)}, 2, 11, 50, "0x514", "both"),
    ],
    ids=str,
)
def test_each_shutdown_cause_stops_the_car_and_is_explained(
    mistake, ticks, cause, flag, frame, words
):
    bench = Bench().moving()
    assert bench.run(ticks - 1, **mistake).vcu.state is State.DRIVING
    when = bench.car.state.tick / 100
    assert bench.run(1).vcu.state is State.EMERGENCY_BRAKE
    shutdown = bench.world.vcu_end.shutdown
    assert (shutdown.time_s, shutdown.cause, shutdown.frame[:5]) == (when, cause, frame)
    assert words in shutdown.rule
    assert shutdown.remedy
    assert bench.run(100).car.state.at_rest
    assert [bench.bits(0x520, *at) for at in ((16, 4), (56, 8), (flag,))] == [4, cause, 1]
    assert bench.bits(0x524, 36, 4) == 3


@pytest.mark.parametrize("cause", HARDWARE_CAUSES)
def test_a_fault_of_the_car_itself_has_its_cause_and_flag(cause):
    bench = Bench().moving(10)
    bench.world.vcu_end.break_hardware(cause)
    flag = {2: 41, 3: 42, 4: 43, 5: 44, 9: 48, 10: 49}[cause]
    assert [bench.run(1).bits(0x520, *at) for at in ((16, 4), (56, 8), (flag,))] == [4, cause, 1]


def test_nine_missed_frames_and_padded_ones_are_no_fault():
    bench = Bench().moving()
    for _ in range(5):
        bench.run(9, spoil={0x513: None}).run(1, spoil={0x513: bytes(8)})
    assert bench.vcu.state is State.DRIVING


def test_time_that_the_ai_did_not_have_is_not_held_against_it():
    bench = Bench().moving()
    bench.world.waited_s = 1e-4  # a burst of ticks, as after a stall of the simulator
    assert bench.run(30, spoil={0x510: None}).vcu.state is State.DRIVING


def test_silence_is_no_fault_while_off_but_is_when_ready_or_finished(caplog):
    silent = {"spoil": {0x512: None}}
    with caplog.at_level(logging.WARNING):
        assert Bench().run(300, **silent).vcu.state is State.OFF
    assert "to send 0x512" in caplog.text
    assert Bench(vcu__ready_s=5).run(5).run(12, **silent).vcu.fault is Fault.COMMS_LOST
    done = Bench().moving(20).run(50, torque=(0, 0), brake=(50, 50)).run(1, status=3)
    assert done.vcu.state is State.FINISHED
    assert done.run(12, **silent).vcu.state is State.EMERGENCY_BRAKE


@pytest.mark.parametrize(
    ("asked", "refusal"),
    [({"torque": (0, 1)}, "zero"), ({"steer": 0.1}, "zero"), ({"direction": 1}, "neutral")],
    ids=str,
)
def test_go_needs_quiet_requests_and_then_a_rising_edge(asked, refusal):
    bench = Bench(auto_start=False).run(2)
    bench.vcu.select_mission(Mission.ACCELERATION)
    quiet = dict(bench.ask)
    with pytest.raises(InputError, match=refusal):
        bench.run(30, **asked).press_go()
    with pytest.raises(InputError, match="rising edge"):
        bench.run(2, **quiet).press_go()
    assert (bench.run(1).bits(0x520, 11), bench.car.state.steer) == (0, 0)
    bench.press_go(False)
    bench.press_go()
    assert (bench.run(2).bits(0x520, 11), bench.vcu.state) == (1, State.DRIVING)
    bench.press_go(False)
    assert bench.vcu.fault is Fault.SWITCHED_OFF


def test_the_master_switch_leads_to_off_and_after_the_ebs_the_car_needs_a_power_cycle():
    ready = Bench(vcu__ready_s=5).run(5)
    ready.vcu.switch_autonomous_system(False)
    assert ready.run(2).vcu.state is State.OFF
    bench = Bench().moving()
    bench.vcu.switch_autonomous_system(False)
    assert bench.run(1490).vcu.state is State.EMERGENCY_BRAKE
    assert bench.run(20).vcu.state is State.OFF
    bench.vcu.switch_autonomous_system(True)
    assert bench.run(30).vcu.state is State.OFF
    with pytest.raises(InputError, match="power cycle"):
        bench.vcu.select_mission(Mission.ACCELERATION)


@pytest.mark.parametrize("status", [0, 2, 3])
def test_the_car_stays_off_until_the_ai_confirms_the_mission(status, caplog):
    bench = Bench().run(300, status=status)
    assert (bench.bits(0x520, 16, 4), bench.bits(0x520, 20, 4)) == (1, 1)
    (said,) = caplog.messages
    assert f"0x510 (ai_status) has MISSION_STATUS {status}, and needs 1" in said
    assert bench.run(2, status=1).bits(0x520, 16, 4) == 2


def test_a_start_is_five_seconds_ready_then_three_of_siren_in_which_requests_are_ignored():
    bench = Bench(vcu__ready_s=VcuSettings().ready_s, vcu__siren_s=VcuSettings().siren_s)
    seen = []
    for _ in range(810):
        eager = {"direction": 1, "torque": (100, 100), "rpm": 4000, "steer": 10}
        bench.run(1, **(eager if seen and seen[-1][1] else {}))
        seen.append((bench.bits(0x520, 16, 4), bench.bits(0x520, 11)))
        if seen[-1][0] == State.READY and bench.vcu.state is State.READY:
            assert (bench.car.state.vx, bench.car.state.steer) == (0, 0)
    lasted_s = {key: len(list(ticks)) / 100 for key, ticks in groupby(seen)}
    assert list(lasted_s) == [(1, 0), (2, 0), (2, 1), (3, 1)]
    assert (lasted_s[2, 0], lasted_s[2, 1]) == pytest.approx((5, 3), abs=0.011)
    assert bench.car.state.vx > 0


@pytest.mark.parametrize(
    ("interrupt", "state"),
    [
        (lambda bench: bench.press_go(False), State.READY),
        (lambda bench: bench.vcu.switch_autonomous_system(False), State.OFF),
        (lambda bench: bench.vcu.trip(Fault.EMERGENCY_STOP), State.EMERGENCY_BRAKE),
        (lambda bench: bench.run(12, echo=False), State.EMERGENCY_BRAKE),
    ],
)
def test_a_start_that_is_interrupted_during_the_siren_does_not_go_on(interrupt, state):
    bench = Bench(auto_start=False, vcu__siren_s=0.5).run(2)
    bench.vcu.select_mission(Mission.ACCELERATION)
    bench.run(30).press_go()
    interrupt(bench.run(10))
    assert bench.run(60).vcu.state is state


def test_the_terminal_tells_each_wait_once(caplog):
    bench = Bench(auto_start=False, vcu__siren_s=0.5).run(250, status=0, spoil={0x513: None})
    bench.run(250, spoil={}).vcu.select_mission(Mission.ACCELERATION)
    bench.run(250).run(250, status=1, direction=1).run(50, direction=0).press_go()
    bench.run(60).world.chequered_flag = True
    bench.run(250).vcu.switch_autonomous_system(False)
    bench.run(1750)
    waits = "to send 0x513", "vehicle/select_mission", "to confirm mission 1", "before it takes Go"
    waits += "in neutral", "vehicle/go", "siren", "MISSION_STATUS 3", "power cycle"
    for wait, said in zip(waits, caplog.messages, strict=True):
        assert wait in said


@pytest.mark.parametrize(
    "open_circuit",
    [
        lambda bench: bench.vcu.trip(Fault.EMERGENCY_STOP),
        lambda bench: bench.world.vcu_end.break_hardware(2),
    ],
)
def test_an_open_shutdown_circuit_stops_a_finished_car_and_keeps_one_that_is_off_so(open_circuit):
    done, off = Bench().run(30).run(1, status=3), Bench().run(5, status=0)
    assert done.vcu.state is State.FINISHED
    open_circuit(done)
    open_circuit(off)
    assert done.run(1).vcu.state is State.EMERGENCY_BRAKE
    assert off.run(30, status=1).vcu.state is State.OFF


def test_a_motor_drives_up_to_its_speed_limit_and_brakes_above_it():
    bench = Bench().moving(500, rpm=700)
    assert bench.car.wheel_rpm() == pytest.approx([200] * 4, abs=3)
    slowing = (2 * 100 / 0.2525 + 0.14 * 4.4**2) / 300 + 0.0214 * 9.81
    assert bench.run(30, rpm=0).car.state.ax == pytest.approx(-slowing, rel=0.01)
    assert struct.unpack("<h", bench.heard[0x522][:2]) == (-1000,)
    assert bench.run(400).car.state.vx == 0


@pytest.mark.parametrize(("brakes", "share"), [((40, 0), 0.65), ((0, 40), 0.35)])
def test_each_axle_has_its_own_brake(brakes, share):
    car = Bench().moving().run(5, torque=(0, 0), brake=brakes).car.state
    assert car.ax == pytest.approx(-0.4 * 9.2 * share - 0.21, abs=0.01)


def test_a_car_with_one_motor_says_so_and_ignores_the_other():
    bench = Bench(vehicle="ads_dv_2026").moving(torque=(100, 0))
    assert (bench.bits(0x521, 32, 16), bench.bits(0x523, 16, 16), bench.car.state.vx) == (0, 300, 0)


def test_the_magnetic_field_has_the_heading_s_noise():
    world = CanWorld(race_of(interface="can", sensors__motion__heading_noise_rad=0.1))
    errors = []
    for _ in range(100):
        (sent,) = (each for each in world.frames() if each.id == 0x628)
        east, north = np.frombuffer(sent.data[:4], "<i2")
        errors.append(np.sin(np.arctan2(float(east), float(north)) - world.car.state.yaw))
        world.step()
    assert np.std(errors) == pytest.approx(0.1, rel=0.25)


def race_over_the_bus(declares, **settings):
    race = race_of(interface="can", controller="lookahead", **settings)
    world, ai, sensors = CanWorld(race), AiEnd(race.config.vehicle), SensorSuite(race)
    scorecard, log, driver = Scorecard(race), TickLog(0), Driver(race.config.controller)
    driver.reset(briefing_for(race.config, None))
    car = world.car.state
    while True:
        scorecard.judge(log, log.append(car))
        if (status := scorecard.status).is_over:
            return scorecard.close(race)
        world.hear_referee(status.phase)
        observation = observation_of(*sensors.step(car), world.chequered_flag, None)
        if car.tick % 2 == 0:
            ai.command = driver.answer(observation, status.phase is Phase.WAITING)
        ai.finished = declares and world.chequered_flag
        world.vcu_end.hear(ai.answer(world.frames()))
        car = world.step()


def test_a_controller_laps_over_the_bus_as_it_does_without(oval):
    result = race_over_the_bus(True, track=oval)
    assert is_clean(result)
    assert result.total_s == pytest.approx(result_of(track=oval).total_s, rel=0.02)


@pytest.mark.parametrize("auto_stop", [False, True])
def test_the_stack_must_declare_its_own_finish(auto_stop):
    settings = {"track": "acceleration", "rules__auto_stop": auto_stop, "rules__stuck_s": 3}
    assert (race_over_the_bus(False, **settings).status == "finished") == auto_stop


def test_the_local_bus_relays_and_outlives_a_program_that_stops_reading_or_sends_rubbish(tmp_path):
    settings = CanSettings(channel=tmp_path.name[-12:])
    hub = LocalBus(settings.channel)
    with pytest.raises(InputError, match="another simulator"):
        open_bus(settings)
    one, other = join_bus(settings), join_bus(settings)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as deaf:
        deaf.connect(f"\0{local_address(settings.channel)}")
        deaf.send(b"rubbish")
        assert hub.receive() + hub.receive() + hub.receive() == []
        for count in range(1000):
            frame = Frame(0x123, count.to_bytes(2, "little"))
            one.send([frame])
            assert (hub.receive(), other.receive(), one.receive()) == ([frame], [frame], [])
    for bus in (hub, one, other):
        bus.close()


def test_an_absent_interface_is_one_line():
    with pytest.raises(InputError, match="cannot open absent0"):
        open_bus(CanSettings(channel="absent0", socketcan=True))


def test_events_act_on_the_frames():
    def bench_with(**event):
        return Bench(vcu__ready_s=0.1, events=[{"at": {"time_s": 1}, **event}]).moving(70)

    assert not {0x600, 0x610} & bench_with(drop="imu").run(1).heard.keys()
    frozen = bench_with(freeze="wheels").run(1)
    assert frozen.heard[0x525] == frozen.run(20).heard[0x525] != bytes(8)
    late = bench_with(delay={"command": 0.2})
    assert (late.run(20, steer=5).car.state.steer_cmd, late.vcu.fault) == (0, Fault.NONE)
    assert late.run(1).car.state.steer_cmd > 0
    assert bench_with(drop="command").run(50).vcu.fault is Fault.COMMS_LOST
    weak = bench_with(set={"actual.drive.axle_torque_nm": 20}).run(5)
    assert weak.car.axles.torques_nm == [20, 20]
