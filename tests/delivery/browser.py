"""Headless Chromium, driven through a pipe by its DevTools protocol."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


class Page:
    def __init__(self, process):
        self._process, self._pending, self._session, self.events = process, b"", {}, []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._pending:
            chunk = self._process.stdout.read1(1 << 20)
            assert chunk, "Chromium has ended"
            self._pending += chunk
        message, self._pending = self._pending.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **parameters):
        self._process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": parameters, **self._session}).encode() + b"\0"
        )
        self._process.stdin.flush()
        while "id" not in (message := self._receive()):
            pass
        return message["result"]

    def load(self, path, width):
        self.send(
            "Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=width < 500
        )
        self.events.clear()
        self.send("Page.navigate", url=path.resolve().as_uri())
        while not self.named("Page.loadEventFired"):
            self._receive()

    def named(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def evaluate(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]


@contextmanager
def open_page():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:  # as root it does not start otherwise
            flags.append("--no-sandbox")
        command = ["sh", "-c", 'exec chromium --remote-debugging-pipe "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield Page(process)  # it quits when the pipe closes
