"""The live view's server and launch arguments, which need no ROS."""

import json
import os
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest

from browser import free_port
from fsai_sim.nodes.launching.live import take_live_arguments
from fsai_sim.nodes.live.board import Board
from fsai_sim.nodes.live.driven_line import DrivenLine
from fsai_sim.nodes.live.server import PageServer
from fsai_sim.support.errors import InputError

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def server():
    asked = []
    with PageServer(free_port(), Board(), asked.append) as server:
        server.asked = asked
        yield server
        server.board.close(0, expects_page=False)


def ask(server, method, path, body=None, **headers):
    connection = HTTPConnection(*server.server_address, timeout=60)
    connection.request(method, path, body, headers)
    return closing(connection.getresponse())


def status_of(*request, **headers):
    with ask(*request, **headers) as response:
        return response.status


def test_it_listens_on_loopback_and_a_second_one_finds_another_port(server, monkeypatch):
    monkeypatch.setattr("fsai_sim.nodes.live.server.USUAL_PORT", server.server_address[1])
    with PageServer(0, Board(), print) as second:
        assert {server.server_address[0], second.server_address[0]} == {"127.0.0.1"}
        assert second.address != server.address
        assert status_of(second, "GET", "/") == 200
    with pytest.raises(InputError, match="address already in use"):
        take_live_arguments({"port": str(server.server_address[1])})


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Host": "localhost.example:8642"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(server, headers):
    for path in "/", "/events", "/stream.js", "/launch":
        assert status_of(server, "GET", path, **headers) == 403
    assert status_of(server, "POST", "/control", b"{}", **JSON, **headers) == 403
    assert (server.asked, server.board.has_had_page) == ([], False)


def test_a_tunnel_and_a_link_work_and_a_form_does_not(server):
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert status_of(server, "GET", "/", **link) == 200
    assert status_of(server, "GET", "/result.json") == 404
    assert status_of(server, "POST", "/control", b"{}", **{"Content-Type": "text/plain"}) == 415
    assert status_of(server, "POST", "/control", **JSON, **{"Content-Length": "5000"}) == 400
    assert status_of(server, "POST", "/control", b"{}", **JSON, **tunnel) == 200
    assert server.asked == [b"{}"]


@pytest.mark.parametrize("gives_up", [False, True])
def test_a_control_that_the_page_gave_up_on_never_acts(server, gives_up):
    with (
        socket.create_server(("127.0.0.1", 0)) as stalled,
        socket.create_connection(stalled.getsockname()) as page,
    ):
        head = "Host: localhost\r\nContent-Type: application/json\r\nContent-Length: 2"
        page.sendall(f"POST /control HTTP/1.1\r\n{head}\r\n\r\n{{}}".encode())
        if gives_up:
            page.close()
        connection, client = stalled.accept()
        with connection:
            server.finish_request(connection, client)
    assert server.asked == ([] if gives_up else [b"{}"])


def test_the_driven_line_follows_a_replay_that_seeks_and_a_reset():
    line, items = DrivenLine(), {"trail": []}

    def drive(*metres, start=1.0):
        for x in metres:
            items.update(line.follow({"t": start + x / 10, "elapsed": x / 10, "x": x, **rest}))
        return [row and row[0] for row in items["trail"] + items["recentTrail"]]

    rest = {"y": 0.0, "vx": 10.0}
    assert drive(*range(250)) == list(range(250))
    assert drive(120) == list(range(121))
    assert drive(200) == [*range(121), None, 200]
    assert drive(300, start=50.0) == [300]


def test_a_page_that_reads_nothing_blocks_nobody_and_then_skips_to_the_newest(server):
    with ask(server, "GET", "/events") as stream:
        for frame in range(400):  # more than any socket holds
            server.board.post({"frame": frame, "image": "x" * 200_000})
        server.board.close(0, expects_page=False)
        events = [json.loads(line[5:]) for line in stream if line.strip()]
    frames = [event["frame"] for event in events if event]
    assert (frames[-1], len(frames) < 100) == (399, True)


@pytest.mark.parametrize(
    ("given", "display", "has_rviz", "opens"),
    [
        ({}, ":0", False, True),
        ({}, ":0", True, False),
        ({}, "", False, False),
        ({"browser": "true"}, "", True, True),
        ({"browser": "false"}, ":0", False, False),
        ({"live": "false"}, ":0", False, None),
    ],
)
def test_it_opens_where_there_is_a_display_and_no_rviz(
    monkeypatch, given, display, has_rviz, opens
):
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setattr("os.isatty", lambda _: True)
    monkeypatch.setattr("os.getpgrp", os.getpid)
    assert take_live_arguments(given).parameters(has_rviz).get("browser") is opens


def test_a_script_opens_no_page_that_it_would_then_wait_for(monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("os.isatty", lambda _: True)
    monkeypatch.setattr("os.getpgrp", os.getppid)
    assert take_live_arguments({}).parameters(has_rviz=False)["browser"] is False


def test_a_port_is_checked_and_left_free():
    with pytest.raises(InputError, match="port"):
        take_live_arguments({"port": "70000"})
    port = free_port()
    given = take_live_arguments({"port": str(port)}).parameters(has_rviz=False)
    with PageServer(given["port"], Board(), print) as server:
        assert server.address == f"http://127.0.0.1:{port}/"
