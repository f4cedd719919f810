"""The city as a graph of real processes."""

import os
import pty

import numpy as np
import yaml

from fsai_sim.analysis.columns import load_bag
from fsai_sim.nodes.interfaces import topics
from helpers import ROOT, fsai

VIEW = yaml.safe_load((ROOT / "rviz/city.rviz").read_text())["Visualization Manager"]


def launch(ros, *arguments, **options):
    command = "-m", "fsai_sim", "launch", "city", "out:=run", "rviz:=false"
    return ros.start("run", *command, *arguments, **options)


def test_it_records_the_same_run_as_the_command(ros, tmp_path):
    run = launch(ros, "cars:=12", "seconds:=30", "seed:=2", "speed:=max", "record:=true")
    assert run.wait() == 0
    arguments = "--cars", 12, "--seconds", 30, "--seed", 2, "--out", "alone"
    assert fsai("city", *arguments, cwd=tmp_path).returncode == 0
    assert (tmp_path / "alone/cars.csv").read_text() == (run.folder / "cars.csv").read_text()
    assert load_bag(run.folder, ["city/cars"])["city/cars"]["x"].shape == (751, 12)
    assert fsai("report", run.folder / "bag", cwd=tmp_path).returncode == 0
    assert "12 cars" in (tmp_path / "report.html").read_text()


def test_rviz_gets_its_displays_and_a_person_drives_a_car_both_ways(ros):
    ours, theirs = pty.openpty()
    shown = {topic.name: ros.watch(topic) for topic in (*topics.CITY_VIEWS, topics.PLAN)}
    cars, commands = ros.watch(topics.CITY_CARS), ros.watch(topics.COMMAND)
    run = launch(ros, "cars:=3", "controller:=keyboard", stdin=theirs)
    ros.until(lambda: all(shown.values()) and cars and "W faster" in run.output)
    assert {display["Topic"]["Value"] for display in VIEW["Displays"]} == set(shown)
    assert len(shown["viz/cars"][-1].markers) == 3 + 1
    frames = {
        part.header.frame_id
        for seen in shown.values()
        for part in getattr(seen[-1], "markers", seen)
    }
    assert frames == {"map", "base_link"}

    os.write(ours, b"s ")
    ros.until(lambda: commands and cars[-1].speed[0] == 0)
    os.write(ours, b"s")
    ros.until(lambda: cars[-1].speed[0] < -0.8)
    os.write(ours, b"www")
    ros.until(lambda: np.isclose(cars[-1].speed[0], 2, atol=0.2))
    os.write(ours, b"q")
    run.wait()
    assert "trips completed" in run.output
    assert "Traceback" not in run.output
