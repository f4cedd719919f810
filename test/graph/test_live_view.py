"""The live view of real launches, in a real browser."""

import json
import re
import shutil
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from test_lockstep import assert_same_as_in_process

from browser import MARKUP, chromium, needs_chromium, picture, visiting
from fsai_sim import srv
from fsai_sim.sim.results.result import read_result
from helpers import at_terminal, read_terminal

ADDRESS = r"live view: (\S+)\s"
fetch = build_opener(ProxyHandler({})).open


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def address_of(ros, graph):
    return ros.until(lambda: re.search(ADDRESS, graph.output))[1]


def until(page, condition):
    page.wait_for_function(f"() => {condition}")


def press(page, name):
    with page.expect_response("**/control") as answer:
        page.get_by_role("button", name=name, exact=True).click()
    return answer.value.text()


def figure(page, name):
    return page.locator(f"#figures dt:text-is('{name}') + dd")


def set_pace(page, pace):
    with page.expect_response("**/control") as answer:
        page.select_option("#pace", pace)
    assert answer.value.ok


def assert_pauses_and_steps(ros, page):
    def step():
        """Returns the tick at which the clock then stands, once the page shows it."""
        assert press(page, "Step") == ""
        page.wait_for_selector("#state:has-text('paused')")
        tick = ros.call("sim/step", srv.Step, ticks=0).tick
        until(page, f"Math.abs(view.time - {tick / 100}) < 0.035")
        return tick

    press(page, "Pause")
    page.wait_for_selector("#state:has-text('paused')")
    paused_at = step()
    assert 10 <= step() - paused_at < 14  # the city moves several ticks at once


def assert_draws(page, *layers):
    for layer in layers:
        before = picture(page, "close")
        page.locator("#layers button", has_text=layer).click()
        page.wait_for_function("before => byId('close').toDataURL() !== before", arg=before)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 420, "height": 800})
    until(page, "document.documentElement.scrollWidth === 420")


@pytest.mark.slow
@needs_chromium
def test_an_unsafe_stop_is_red_and_a_small_penalty_shows(ros, browser, oval):
    race = {"mission": "trackdrive", "laps": 1, "controller": "drivers:NeverStops", "speed": "max"}
    graph = ros.launch(track=oval, keep_alive=True, **race)
    with visiting(browser, address_of(ros, graph)) as page:
        page.wait_for_selector("#verdict.bad :text('with an unsafe stop')")
        shown = "view.showNumbers({ status: { ...live.status, penalty_s: 0.2 * 3 } })"
        assert "0.6 s" in page.evaluate(f"() => {{ {shown}; return byId('figures').innerText }}")
        graph.popen.terminate()
        until(page, "live.end?.good === false")


@needs_chromium
def test_a_marshal_runs_a_race_and_then_replays_it(ros, browser, oval):
    graph = ros.launch(
        track=shutil.copy(oval, ros.folder / f"{MARKUP}.csv"),
        auto_start=False,
        keep_alive=True,
        one_process=True,
        record=True,
        sensors__lidar3d__enabled=True,
        sensors__camera__enabled=True,
        sensors__camera__rate_hz=2,
    )
    with visiting(browser, address_of(ros, graph)) as page:
        assert page.inner_text("h1") == f"autocross on {MARKUP}"
        assert figure(page, "VCU").inner_text() == "OFF"
        assert press(page, "Select mission") == ""
        until(page, "live.car.vcu === 'READY'")
        until(page, f"view.time > {page.evaluate('view.time') + 0.2}")  # vcu.ready_s
        assert press(page, "Go") == ""
        until(page, "live.car.vx > 4 && live.cloud && byId('camera').naturalWidth === 640")
        assert_pauses_and_steps(ros, page)
        assert float(figure(page, "Speed").inner_text().removesuffix(" m/s")) > 4
        assert_draws(page, "point cloud", "detections", "map", "plan")
        assert_fits_a_phone(page)
        page.wait_for_selector("#scores :text('Tracker')")

        press(page, "Emergency stop")
        set_pace(page, "max")
        press(page, "Play")
        page.wait_for_selector("#headline:text('DNF: emergency stop')")
        assert figure(page, "VCU").inner_text() == "EBS"
        press(page, "Pause")
        press(page, "Reset")
        until(page, "view.time === 0 && live.car.vcu === 'OFF' && byId('verdict').hidden")
        graph.popen.terminate()
        page.wait_for_selector("#headline:text('DNF: interrupted')")
    assert graph.wait() == 1

    replay = ros.start("replay", "-m", "fsai_sim", "launch", "replay", "bag:=run", "speed:=0.25")
    with visiting(browser, address_of(ros, replay)) as page:
        assert not page.is_visible("[data-action=stop]")
        until(page, "view.time > 0.2")
        assert_pauses_and_steps(ros, page)
        press(page, "Reset")
        until(page, "view.time === 0")
        set_pace(page, "5")
        press(page, "Play")
        page.wait_for_selector("#state:has-text('ended')")
        assert page.evaluate("byId('camera').naturalWidth") == 640
    assert replay.wait() == 0
    assert "Traceback" not in graph.output + replay.output


@needs_chromium
def test_the_city(ros, browser):
    run = ros.start("run", "-m", "fsai_sim", "launch", "city", "out:=run", "cars:=5", "seconds:=60")
    with visiting(browser, address_of(ros, run)) as page:
        until(page, "view.time > 0.5 && live.grid && live.plan")
        assert_pauses_and_steps(ros, page)
        assert_draws(page, "kerbs", "route")
        assert_fits_a_phone(page)
        press(page, "Reset")
        until(page, "view.time === 0")
        set_pace(page, "max")
        press(page, "Play")
        page.wait_for_selector("#headline:has-text('trips completed')")
    assert run.wait() == 0
    assert json.loads((run.folder / "result.json").read_text())["sim_s"] == 60


def control(address, body):
    request = Request(f"{address}control", body, {"Content-Type": "application/json"})
    try:
        return fetch(request).read().decode()
    except HTTPError as refusal:
        return refusal.read().decode()


@pytest.mark.parametrize("one_process", [pytest.param(True, marks=pytest.mark.slow), False])
def test_pages_that_read_stall_and_close_change_nothing(ros, oval, tmp_path, one_process):
    opener = tmp_path / "browser"
    opener.write_text('#!/bin/sh\necho "$1" > opened\n')
    opener.chmod(0o755)
    arguments = f"track:={oval}", "out:=run", f"one_process:={one_process}", "rviz:=false"
    environment = {"ROS_DOMAIN_ID": str(ros.number), "DISPLAY": "none", "BROWSER": str(opener)}
    launch, terminal = at_terminal("launch", *arguments, cwd=tmp_path, **environment)
    try:
        address = re.search(ADDRESS, read_terminal(terminal, until=ADDRESS))[1]
        with fetch(f"{address}events") as closed:
            next(line for line in closed if b'"car"' in line)
        assert "unknown action 'fly'" in control(address, b'{"action": "fly"}')
        assert "speed: expected" in control(address, b'{"action": "pace", "speed": -1}')
        assert "malformed" in control(address, b"go")
        with fetch(f"{address}events"), fetch(f"{address}events") as read:
            assert control(address, b'{"action": "pace", "speed": 8}') == ""
            shown, items = read_terminal(terminal), {}
            for line in filter(bytes.strip, read):
                items |= json.loads(line.removeprefix(b"data:"))
        assert launch.wait() == 0
    finally:
        launch.terminate()
    graph = SimpleNamespace(
        folder=tmp_path / "run", result=read_result(tmp_path / "run/result.json")
    )
    assert_same_as_in_process(graph)
    assert items["end"]["headline"] == f"Finished in {graph.result.total_s:.3f} s"
    assert (tmp_path / "opened").read_text().strip() == address
    assert re.search(r"lap 1/1 .* m/s.*FINISHED.*Next:.*fsai report run", shown, re.DOTALL)
