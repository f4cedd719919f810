"""A script in headless Firefox, which Playwright cannot drive as distributions build it."""

import json
import queue
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from browser import own_environment

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
needs_firefox = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
_PAGE = """<!doctype html><meta charset="utf-8"><iframe width="1366" height="650"></iframe><script>
const frame = document.querySelector("iframe"), inside = (code) => frame.contentWindow.eval(code);
async function until(code) {
  for (let tries = 0; !inside(code); tries++) {
    if (tries > 600) throw `never ${code}`;
    await new Promise((go) => setTimeout(go, 100));
  }
}
async function visit(page) {
  frame.src = page;
  await until(`location.pathname == "/${page}" && document.readyState == "complete"`);
}
onload = () => (async () => { SCRIPT })().catch(String)
  .then((answer) => fetch("/", { method: "POST", body: JSON.stringify(answer) }));
</script>"""


def answer_of(script, folder):
    """What it returns. It sees the folder's pages in a `frame` of a laptop's size."""
    answers = queue.SimpleQueue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    (folder / "index.html").write_text(_PAGE.replace("SCRIPT", script), "utf-8")
    (profile := folder / "profile").mkdir()
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, address]
        with subprocess.Popen(command, env=own_environment() | {"HOME": str(profile)}) as firefox:
            try:
                return answers.get(timeout=120)
            finally:
                firefox.terminate()
                server.shutdown()
