"""What the live view draws and says, in a real browser at two widths."""

import re

import pytest
from test_live_view import address_of, browser, figure, press, set_pace, until  # noqa: F401

from browser import needs_chromium, picture, visiting
from fsai_sim import srv
from fsai_sim.nodes.live.countdown import Countdown
from fsai_sim.race.config import load_config
from fsai_sim.vehicle.state import CarState
from fsai_sim.vehicle.vcu_codes import State

CUT_OFF = """() => [...document.querySelectorAll(
    'html, #figures, #figures *, #numbers, #numbers dd, #legend, #verdict')]
  .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.innerText)"""
LEGEND_PAINTS = """() => [...document.querySelectorAll('#legend :is(b, span, button)')]
  .map((each) => [each.tagName, getComputedStyle(each).color])"""
# Each colour that the two pictures are drawn in, and those of the legend, without their opacity.
PAINTS_DRAWN = """() => {
  const pen = CanvasRenderingContext2D.prototype, drawn = new Set();
  const probe = document.createElement('canvas').getContext('2d');
  const plain = (paint) => {
    Object.assign(probe, { fillStyle: paint, globalCompositeOperation: 'copy' });
    return probe.fillStyle.replace(/rgba\\((\\d+), (\\d+), (\\d+).*/, (_, ...parts) =>
      '#' + parts.slice(0, 3).map((part) => (+part).toString(16).padStart(2, '0')).join(''));
  };
  let isEmpty;
  const spies = {
    beginPath() { isEmpty = true; }, lineTo() { isEmpty = false; }, arc() { isEmpty = false; },
    fill() { drawn.add(plain(this.fillStyle)); }, fillRect() { drawn.add(plain(this.fillStyle)); },
    stroke() { if (!isEmpty) drawn.add(plain(this.strokeStyle)); },
  };
  const before = Object.fromEntries(Object.keys(spies).map((name) => [name, pen[name]]));
  Object.assign(pen, spies);
  view.drawWhole(live);
  view.drawClose(live);
  Object.assign(pen, before);
  redraw();
  for (let shade = 0; shade <= 24; shade++) drawn.delete(plain(speedPaint(shade / 24)));
  const named = [...document.querySelectorAll('#legend b')].map((each) => plain(each.style.color));
  return [[...drawn], named];
}"""
PANEL, WHEELS = "rgb(28, 32, 38)", "#0b0d10"


def luminance(colour):
    shares = [int(part) / 255 for part in re.findall(r"\d+", colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def assert_readable(page):
    """The contrasts are WCAG's, for symbols and for text."""
    for width in (1280, 960):
        page.set_viewport_size({"width": width, "height": 720})
        until(page, "byId('close').width === byId('close').clientWidth")
        assert page.evaluate(CUT_OFF) == []
        assert page.locator("#figures").bounding_box()["height"] < 70  # one row
    for tag, colour in page.evaluate(LEGEND_PAINTS):
        contrast = (luminance(colour) + 0.05) / (luminance(PANEL) + 0.05)
        assert contrast >= (3 if tag == "B" else 4.5), colour
    drawn, named = page.evaluate(PAINTS_DRAWN)
    assert len(drawn) > 4
    assert set(drawn) - {WHEELS} <= set(named)


def pause(page):
    press(page, "Pause")
    page.wait_for_selector("#state:has-text('paused')")


def assert_zooms_and_pans(page, canvas):
    def changes(act):
        before = picture(page, canvas)
        act()
        page.wait_for_function("([id, was]) => byId(id).toDataURL() !== was", arg=[canvas, before])

    until(page, "request === undefined")
    buttons, whole = page.locator(f"#{canvas} + .zoom"), picture(page, canvas)
    box = page.locator(f"#{canvas}").bounding_box()
    x, y = box["x"] + 0.4 * box["width"], box["y"] + 0.6 * box["height"]
    page.mouse.move(x, y)
    changes(lambda: page.mouse.wheel(0, -300))
    page.mouse.down()
    changes(lambda: page.mouse.move(x + 40, y - 30))
    page.mouse.up()
    changes(buttons.get_by_label("Zoom out").click)
    buttons.get_by_label("Fit").click()
    page.wait_for_function("([id, was]) => byId(id).toDataURL() === was", arg=[canvas, whole])


@needs_chromium
def test_a_skidpad_from_its_countdown_to_its_points(ros, browser):  # noqa: F811
    race = {"mission": "skidpad", "rules__skidpad__best_s": 5, "vcu__ready_s": 10}
    graph = ros.launch(auto_start=False, keep_alive=True, one_process=True, **race)
    with visiting(browser, address_of(ros, graph)) as page:
        set_pace(page, "0.25")
        press(page, "Select mission")
        page.wait_for_selector("#headline:has-text('Ready for Go in ')")
        pause(page)
        assert 5 < float(page.inner_text("#headline").split()[-2]) <= 10
        set_pace(page, "max")
        assert "long enough" in press(page, "Go")
        page.wait_for_selector("#refusal:has-text('long enough')")
        page.evaluate("clearTimeout(refusalTimer)")  # so that it cannot just time out
        for canvas in ("close", "track"):
            assert_zooms_and_pans(page, canvas)
        assert "long enough" in page.inner_text("#refusal")
        assert ros.call("sim/step", srv.Step, ticks=1000).success
        page.wait_for_selector("#headline:text('Waiting for Go')")
        assert page.inner_text("#refusal") == ""
        assert press(page, "Go") == ""
        press(page, "Play")
        page.wait_for_selector("#headline:has-text('Finished in')")
        ros.until((graph.folder / "result.json").exists)
        result = graph.result
        laps = result.lap_times_s
        assert figure(page, "VCU").inner_text() == "FINISHED"
        assert figure(page, "Lap time").inner_text() == f"{laps[3]:.1f} s"
        mean = float(figure(page, "Mean of 2 and 4").inner_text().removesuffix(" s"))
        assert mean == pytest.approx(result.total_s - result.penalty_s, abs=0.001)
        assert figure(page, "Points").inner_text() == f"{result.points:.2f}"
        said = page.inner_text("#results")
        assert re.findall(r"Lap (\d), \w+, counts", said) == ["2", "4"]
        assert "against a best time of 5 s" in said
        assert_readable(page)

        # What this race did not have: a cloud, a racing line, a hit and a cone of no colour.
        page.evaluate("""() => {
          const { t } = live.car, points = new Int16Array([300, 100]);
          view.cloud = { t, ground: points, raised: points };
          Object.assign(live, { mapped: [[1, 1]], line: { points: [[0, 0], [9, 9]] },
            detections: { t, cones: [[5, 1, 0], [5, -1, 4]] } });
          Object.assign(live.status, { hit_cones: [3], penalty_s: 120.2, lap_time_s: 123.4 });
        }""")
        assert_readable(page)
        for words in ("racing line", "colour unknown", "cone hit", "on the ground", "above it"):
            assert words in page.inner_text("#legend")


@needs_chromium
@pytest.mark.slow
def test_an_inspection_shows_each_step_as_it_is_judged(ros, browser):  # noqa: F811
    graph = ros.launch(mission="inspection_a", auto_start=False, keep_alive=True, one_process=True)
    with visiting(browser, address_of(ros, graph)) as page:
        states = page.locator("#results dd")
        until(page, "live.steps")
        press(page, "Select mission")
        page.wait_for_selector("#headline:text('Waiting for Go')")
        assert states.all_inner_texts() == ["not reached"] * 5
        assert press(page, "Go") == ""
        set_pace(page, "2")
        page.wait_for_selector("#figures dd:text-is('spin up')")
        pause(page)
        assert states.all_inner_texts() == ["passed"] * 2 + ["under way"] + ["not reached"] * 2
        press(page, "Emergency stop")
        set_pace(page, "max")
        press(page, "Play")
        page.wait_for_selector("#results dd.bad:text-is('failed')")
        ros.until((graph.folder / "result.json").exists)
        measured = [step.measured for step in graph.result.steps[:3]]
        assert page.locator("#results small").all_inner_texts() == measured
        assert figure(page, "Steps passed").inner_text() == "2 of 5"
        assert_readable(page)


@needs_chromium
def test_a_city_of_200_shows_its_cars_and_its_lights(ros, browser):  # noqa: F811
    arguments = "out:=run", "cars:=200", "driver:=lights"
    run = ros.start("run", "-m", "fsai_sim", "launch", "city", *arguments)
    with visiting(browser, address_of(ros, run)) as page:
        until(page, "live.grid && live.plan && live.lights && view.time > 0.3")
        pause(page)
        assert_readable(page)
        assert page.evaluate("live.lights.length === live.scene.stopLines.length")
        pixels_of = """(paints) => {
          const { width, height } = byId('track');
          const { data } = byId('track').getContext('2d').getImageData(0, 0, width, height);
          const rgb = (paint) => paint.match(/\\w\\w/g).map((part) => parseInt(part, 16));
          const starts = Array.from({ length: width * height }, (_, i) => 4 * i);
          return paints.map(rgb).map((parts) => starts.filter((i) => data[i + 3] > 127
            && parts.every((part, j) => Math.abs(data[i + j] - part) < 30)).length);
        }"""
        until(page, "request === undefined")
        paints = page.evaluate("[MOVING, WAITING, SIGNAL_PAINTS.G, SIGNAL_PAINTS.R]")
        moving, waiting, green, red = page.evaluate(pixels_of, paints)
        assert (moving + waiting) / 200 > 20
        assert min(green, red) > 50
        symbols = page.locator("#layers b").evaluate_all("all => all.map((b) => b.style.color)")
        assert len(set(symbols)) == len(symbols) == 7

        assert_zooms_and_pans(page, "track")
        assert page.evaluate("view.followed") == 0  # a drag is no click
        box = page.locator("#track").bounding_box()
        place = """() => {
          const { centre, pixel, width, height } = view.whole, [x, y] = view.cars.poses[77];
          return [width / 2 + (x - centre[0]) / pixel, height / 2 - (y - centre[1]) / pixel];
        }"""
        x, y = page.evaluate(place)
        page.mouse.move(box["x"] + x, box["y"] + y)
        page.mouse.wheel(0, -600)
        until(page, "zooms.track.factor === 4 && request === undefined")
        assert page.evaluate(place) == pytest.approx([x, y], abs=6)  # it stays under the pointer
        page.mouse.click(box["x"] + x, box["y"] + y)
        page.wait_for_selector("#figures dt:text-is('Car 77')")


def test_the_countdown_is_shown_only_if_its_beginning_is_known():
    def counted(auto_start, *seen):
        countdown = Countdown(load_config(overrides=[{"graph": {"auto_start": auto_start}}]))
        cars = [(CarState(tick, vcu_state=state), now) for tick, state, now in seen]
        return [countdown.seconds_left(car, now) for car, now in cars]

    off, ready = State.OFF, State.READY
    assert counted(True, (200, ready, 0), (510, ready, 3), (520, State.DRIVING, 4)) == [3, 0, None]
    assert counted(False, (90, off, 0), (100, ready, 0.1), (300, ready, 2)) == [None, 5, 3]
    assert counted(False, (90, off, 0), (100, ready, 60)) == [None, 5]  # after a pause
    assert counted(False, (90, off, 0), (900, ready, 8)) == [None, None]
    assert counted(False, (100, ready, 0)) == [None]
