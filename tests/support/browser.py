"""Chromium without a screen or a network, driven through its DevTools protocol."""

import json
import os
import select
from subprocess import DEVNULL, PIPE

from support import users

PATIENCE_SECONDS = 120


def command(folder):
    return [
        "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-sync", "--disable-background-networking", "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/browser",
        "--window-size=1200,1600", *(["--no-sandbox"] if users.is_root() else []),
    ]


class Browser:
    def __init__(self, processes, folder):
        pipes = ["sh", "-c", 'exec "$@" --remote-debugging-pipe 3<&0 4>&1 >&2', "sh"]
        self._process = processes.start(*pipes, *command(folder), env={"HOME": folder},
                                        stdin=PIPE, stderr=DEVNULL)
        self._unread = b""
        self._events = []
        self._session = {}
        page = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **page, flatten=True)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def _receive(self):
        pipe = self._process.stdout.fileno()
        while b"\0" not in self._unread:
            assert select.select([pipe], [], [], PATIENCE_SECONDS)[0], "the browser is silent"
            more = os.read(pipe, 1 << 20)
            assert more, "the browser has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while "id" not in (message := self._receive()):
            self._events.append(message)
        assert "result" in message, message
        return message["result"]

    def evaluate(self, script):
        """It fails too if the page's own script has thrown an exception."""
        answer = self.call("Runtime.evaluate", expression=script, awaitPromise=True,
                           returnByValue=True)
        thrown = [each for each in self._events if each["method"] == "Runtime.exceptionThrown"]
        assert "exceptionDetails" not in answer and not thrown, (answer, thrown)
        return answer["result"].get("value")

    def open(self, address):
        self.call("Page.navigate", url=address)
        self.evaluate("""new Promise(done =>
            document.readyState === 'complete' ? done() : addEventListener('load', done))""")

    def mouse(self, action, x, y):
        """`action` is Moved, Pressed or Released."""
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, button="left",
                  clickCount=1)

    def drag(self, start, end):
        self.mouse("Pressed", *start)
        self.mouse("Moved", *end)
        self.mouse("Released", *end)

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
