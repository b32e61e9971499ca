"""Drives headless Chromium through its DevTools protocol, on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--disable-gpu",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--hide-scrollbars",
    # Its sandbox does not start as root, which CI often is.
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
PATIENCE = 120
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def become_3_and_4():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self.process = subprocess.Popen(
            [CHROMIUM, *FLAGS, f"--user-data-dir={self.folder.name}", "about:blank"],
            preexec_fn=become_3_and_4,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(answers)
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.session = {}
        self.send("Browser.close", {})
        self.process.wait(PATIENCE)
        os.close(self.commands)
        os.close(self.answers)
        # Its helpers may still be writing there.
        shutil.rmtree(self.folder.name, ignore_errors=True)
        self.folder.cleanup()

    def send(self, method, params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.answers], [], [], PATIENCE)[0]
            more = ready and os.read(self.answers, 1 << 20)
            assert more, "Chromium ended or stopped answering"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.send(method, params)
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, expression):
        result = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in result, (expression, result)
        return result["result"].get("value")

    def settle(self):
        self.evaluate(TWO_FRAMES)

    def resize(self, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def load(self, address):
        self.events = []
        self.call("Page.navigate", url=address)
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def open(self, path, width=1280, theme="light"):
        self.resize(width)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.load(Path(path).resolve().as_uri())
        self.settle()

    def go(self, fragment):
        self.evaluate(f"location.hash = {json.dumps(fragment)}")
        self.settle()

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def complaints(self):
        methods = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [each for method in methods for each in self.heard(method)]

    def requests(self):
        urls = [each["request"]["url"] for each in self.heard("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def each(self, selector, expression):
        """The expression's value for each element `e` that the selector finds."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map((e) => {expression})")

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def box(self, selector, text=""):
        """Scrolls to the first such element that holds the text, and gives where it is."""
        return self.evaluate(
            f"""{{
                const found = [...document.querySelectorAll({json.dumps(selector)})]
                    .find((e) => e.textContent.includes({json.dumps(text)}));
                found.scrollIntoView({{ block: "nearest" }});
                found.getBoundingClientRect().toJSON();
            }}"""
        )

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        self.settle()

    def drag(self, start, end):
        self.mouse("mousePressed", *start, button="left", clickCount=1)
        if start != end:
            self.mouse("mouseMoved", *end, button="left", buttons=1)
        self.mouse("mouseReleased", *end, button="left", clickCount=1)

    def click(self, selector, text=""):
        box = self.box(selector, text)
        middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.drag(middle, middle)

    def press(self, *keys):
        for key in keys:
            code = {"Tab": 9, "Enter": 13}.get(key, 0)
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ("keyDown", "keyUp"):
                event = {"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}
                self.call("Input.dispatchKeyEvent", **event)
        self.settle()

    def screenshot(self, path, width=1280):
        """Of the whole page."""
        self.resize(width, self.evaluate("document.body.scrollHeight"))
        self.settle()
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
        self.resize(width)
