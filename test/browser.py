"""Pages in headless Chromium, cut off from the network."""

import os
import shutil
import socket
from contextlib import contextmanager

import pytest

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = "<img src=x onerror=alert(1)> & <b>'\"{{7}}"


def own_environment():
    """ROS's libraries can break a browser."""
    return {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"}


def free_port():
    """For each live view: at the usual port, any open tab would follow it and keep it up."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def chromium():
    sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=flags, env=own_environment()
        )


@contextmanager
def visiting(browser, address, offline=False, path=""):
    """Fails on a script's error, a dialog, or a request for anything that is not at the address."""
    faults = []
    page = browser.new_page(viewport={"width": 1600, "height": 900}, offline=offline)
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
    page.goto(address + path)
    if page.locator("script").count():
        page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert faults == []


@contextmanager
def opened(path):
    with chromium() as browser, visiting(browser, path.as_uri(), offline=True) as page:
        yield page


def picture(page, canvas):
    return page.evaluate("id => document.getElementById(id).toDataURL()", canvas)
