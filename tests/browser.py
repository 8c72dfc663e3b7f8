"""Headless Chromium, a server on loopback, and an exported page to play in them."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from programs import missing, program

JS = Path(__file__).parent / "js"
THREE = JS / "node_modules" / "three"


def need_packages():
    found = THREE.is_dir() and (JS / "node_modules" / "playwright-core").is_dir()
    if not found:
        missing("`npm install` in tests/js")


@contextmanager
def serving(folder):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *values):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://localhost:{server.server_port}/"
        finally:
            server.shutdown()


class Browser:
    def __init__(self):
        need_packages()
        names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
        chromium = next(filter(None, map(shutil.which, names)), None) or missing("Chromium on the PATH, or in CHROMIUM")
        command = [program("node"), JS / "browser.mjs", chromium]
        self._driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __call__(self, *call):
        print(json.dumps(call), file=self._driver.stdin, flush=True)
        answer = json.loads(self._driver.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def close(self):
        self._driver.communicate(timeout=60)

    def open(self, url, live=False, size=(660, 480), cdn=None, touch=False):
        """Nothing leaves the machine. `cdn` answers a "url" from a "folder", with one file "altered"."""
        self("open", url, live, *size, cdn, touch)

    def run(self, script):
        """Run statements, in which `page` and `player` are the page's."""
        return self("evaluate", f"(() => {{ const page = window.blendspace, player = page?.player; {script} }})()")

    def hold(self, left=(0, 0), right=(0, 0), trigger=0):
        """Set the gamepad. As on a real one, a stick's x is right and its y is down."""
        self.run(f"gamepad.axes = {[*left, *right]}; gamepad.buttons[7].value = {trigger}")

    def play(self, seconds, bones=(), fps=60):
        """Return where the `bones` are drawn on each frame: (frames + 1, bones, 3) in Blender's axes."""
        drawn = self.run(f"""
            const nodes = {{}};
            page.character.model.traverse((node) => (nodes[node.userData.name] = node));
            return Array.from({{ length: {round(seconds * fps) + 1} }}, (_, frame) => {{
              page.step(frame && 1 / {fps});
              return {json.dumps(list(bones))}.map((name) => nodes[name].matrixWorld.elements.slice(12, 15));
            }});""")
        return np.reshape(drawn, (len(drawn), len(bones), 3))[..., [0, 2, 1]] * [1, -1, 1]
