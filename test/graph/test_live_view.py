"""The live view of real launches, in a real browser."""

import json
import re
import shutil
import signal
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from test_lockstep import assert_same_as_in_process

from browser import MARKUP, chromium, free_port, needs_chromium, picture, visiting
from fsai_sim import srv
from fsai_sim.nodes.launching.live import USUAL_PORT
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


def assert_all_in_sight(page, *selectors):
    size = page.viewport_size
    for box in (page.locator(selector).bounding_box() for selector in selectors):
        assert box["x"] + box["width"] <= size["width"]
        assert box["y"] + box["height"] <= size["height"]


def new_tab(window, address, width):
    tab = window.new_page()
    tab.set_viewport_size({"width": width, "height": 720})
    tab.goto(address)
    tab.wait_for_selector("body[data-ready]")
    return tab


def drive_off(page):
    page.keyboard.down("w")
    until(page, "live.car.vx > 1.5")
    page.keyboard.up("w")


def assert_brakes_to_rest(page):
    until(page, "live.car.vx < 0.05 || live.car.fault")
    assert page.evaluate("[live.car.vcu, live.status.verdict]") == ["DRIVING", None]


@needs_chromium
def test_a_person_drives_from_one_of_many_tabs_and_leaves_one_open(ros, browser):
    faults, port = [], free_port()
    common = {"track": "acceleration", "one_process": True, "port": port}
    graph = ros.launch(controller="keyboard", vcu__watchdog_s=5, **common)
    address = address_of(ros, graph)
    with browser.new_context() as window:
        window.set_default_timeout(60_000)
        window.on("weberror", lambda fault: faults.append(fault.error))
        page = new_tab(window, address, 960)
        page.wait_for_selector("#keys:has-text('W faster')")
        assert_all_in_sight(page, "#keys", "[data-action=stop]")
        press(page, "Reset")  # and Space must not press it again
        drive_off(page)
        page.keyboard.press("Space")
        assert_brakes_to_rest(page)
        page.keyboard.down("ArrowLeft")  # at rest: a late release must not take it off the lane
        until(page, "live.car.steer > 0.02")
        page.keyboard.up("ArrowLeft")
        until(page, "Math.abs(live.car.steer) < 0.01")
        assert not list(graph.folder.glob("*.before_reset_2.*"))
        drive_off(page)
        page.evaluate("dispatchEvent(new Event('blur'))")  # a headless page always has the focus
        assert_brakes_to_rest(page)

        press(page, "Pause")
        page.wait_for_selector("#state:has-text('paused')")
        page.locator("#layers button", has_text="detections").click()
        line = page.evaluate("view.trail")
        assert len(line) > 2
        page.reload()
        others = [new_tab(window, address, 1280) for _ in range(6)]
        for tab in page, others[-1]:
            tab.wait_for_selector("#layers [aria-pressed=false]:has-text('detections')")
            assert tab.evaluate("view.trail") == line
        assert press(others[-1], "Play") == ""
        for tab in others[:-1]:
            tab.close()
        drive_off(others[-1])
        others[-1].evaluate("() => { ask = () => new Promise(() => {}) }")  # as if it had crashed
        assert_brakes_to_rest(others[-1])
        others[-1].close()

        drive_off(page)
        press(page, "Emergency stop")
        ros.until(lambda: "press Reset in the live view" in graph.output)
        page.wait_for_selector("#detail:has-text('The marshal gave the remote emergency stop')")
        press(page, "Reset")
        until(page, "live.car.vcu === 'READY' && view.time > 1 && view.trail.length === 1")
        assert page.evaluate("live.car.vx") == 0  # it waits for the person again
        graph.interrupt()
        page.wait_for_selector("#state:has-text('ended')")

        following = ros.launch("next", auto_start=False, **common)
        page.wait_for_selector("#subtitle:has-text('lookahead')")
        assert not page.is_visible("#keys")
        assert press(page, "Emergency stop") == ""
        ros.until(lambda: "press Reset in the live view" in following.output)
    assert (following.wait(), following.result.reason, faults) == (1, "emergency_stop", [])


@pytest.mark.slow
@needs_chromium
def test_a_control_that_a_stalled_launch_misses_says_so_and_never_acts(ros, browser, oval):
    graph = ros.launch(track=oval, auto_start=False, one_process=True)
    with visiting(browser, address_of(ros, graph)) as page:
        simulator = graph.children()["simulator"]
        simulator.suspend()
        try:
            page.click("[data-action=stop]")
            page.wait_for_selector("#refusal:text('Emergency stop failed')")
        finally:
            simulator.resume()
        until(page, f"view.time > {page.evaluate('view.time') + 1} || live.car.fault")
        assert page.evaluate("live.car.vcu") == "OFF"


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
        ros.until(lambda: "press Reset in the live view" in graph.output)
        press(page, "Pause")
        press(page, "Reset")
        until(page, "view.time === 0 && live.car.vcu === 'OFF' && byId('verdict').hidden")
        graph.popen.terminate()
        page.wait_for_selector("#headline:text('DNF: interrupted')")
    assert graph.wait() == 1

    arguments = "replay", "bag:=run", "speed:=0.25"
    replay = ros.start("replay", "-m", "fsai_sim", "launch", *arguments)
    with visiting(browser, address_of(ros, replay)) as page:
        assert not page.is_visible("[data-action=stop]")
        until(page, "view.time > 0.2")
        assert_pauses_and_steps(ros, page)
        press(page, "Reset")
        until(page, "view.time === 0")
        set_pace(page, "5")
        press(page, "Play")
        ros.until(lambda: "the replay is over" in replay.output)
        page.wait_for_selector("#state:has-text('end of the replay')")
        assert page.evaluate("byId('camera').naturalWidth") == 640
        press(page, "Pause")
        for width, seconds in (960, 0.5), (1280, 1.25):
            page.set_viewport_size({"width": width, "height": 720})
            page.fill("#seek", str(seconds))
            until(page, f"view.time === {seconds} && live.detections")
            assert_all_in_sight(page, "#seek", "#position")
    ros.until(lambda: "the live view was closed while paused" in replay.output)
    assert control(address_of(ros, replay), b'{"action": "play"}') == ""
    assert replay.wait() == 0
    assert "Traceback" not in graph.output + replay.output


@needs_chromium
def test_the_city(ros, browser):
    arguments = "city", "out:=run", "cars:=5", "seconds:=10", "speed:=0.5"
    run = ros.start("run", "-m", "fsai_sim", "launch", *arguments)
    assert f":{USUAL_PORT}/" not in address_of(ros, run)  # where a developer's tab would follow it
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
        ros.until(lambda: "the city's time is up" in run.output)
        press(page, "Pause")
        assert press(page, "Reset") == ""
        until(page, "view.time === 0 && byId('verdict').hidden")
        press(page, "Play")
        ros.until(lambda: run.output.count("the city's time is up") == 2)
        assert run.interrupt() == 0
    for name in "result.json", "result.before_reset_2.json":
        assert json.loads((run.folder / name).read_text())["sim_s"] == 10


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
    arguments = *arguments, f"port:={free_port()}"
    launch, terminal = at_terminal("launch", *arguments, cwd=tmp_path, **environment)
    try:
        address = re.search(ADDRESS, read_terminal(terminal, until=ADDRESS))[1]
        with fetch(f"{address}events") as closed:
            next(line for line in closed if b'"car"' in line)
        assert "unknown action 'fly'" in control(address, b'{"action": "fly"}')
        assert "speed: expected" in control(address, b'{"action": "pace", "speed": -1}')
        assert "no keyboard node" in control(address, b'{"action": "keys", "keys": "w"}')
        assert "$.keys" in control(address, b'{"action": "keys", "keys": "q"}')
        assert "malformed" in control(address, b"go")
        with fetch(f"{address}events"), fetch(f"{address}events") as read:
            assert control(address, b'{"action": "pace", "speed": 8}') == ""
            shown, items = read_terminal(terminal, until="press Ctrl-C"), {}
            launch.send_signal(signal.SIGINT)
            shown += read_terminal(terminal)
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
