"""Headless Chromium, driven through the DevTools protocol on a pipe. It opens only files, and resolves no name."""
import base64
import fcntl
import json
import os
import select
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe",
         "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-extensions", "--disable-default-apps", "--disable-breakpad", "--no-pings", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"]
# Chromium's sandbox does not start under root.
FLAGS += ["--no-sandbox"] if os.geteuid() == 0 else []
KEYS = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """`problems` has what the open page logged or threw, and `requests` every address that it asked for."""

    def __init__(self, program, profile):
        (orders, self.out), (self.into, answers) = os.pipe(), os.pipe()

        def place_pipes():
            for number, high in enumerate([fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (orders, answers)], 3):
                os.dup2(high, number)
        self.process = subprocess.Popen([program, *FLAGS, f"--user-data-dir={profile}", "about:blank"],
                                        preexec_fn=place_pipes, close_fds=False, stdout=subprocess.DEVNULL,
                                        stderr=subprocess.DEVNULL, env={**os.environ, "HOME": str(profile)})
        os.close(orders)
        os.close(answers)
        self.count, self.unread, self.session, self.loaded = 0, b"", {}, False
        self.problems, self.requests = [], []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        """Chromium leaves when its pipe closes."""
        os.close(self.out)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            os.close(self.into)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.into], [], [], 120)[0], "Chromium does not answer"
            piece = os.read(self.into, 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(message["params"])
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.count += 1
        os.write(self.out, json.dumps({"id": self.count, "method": method, "params": params, **self.session}).encode()
                 + b"\0")
        while (message := self.receive()).get("id") != self.count:
            pass
        assert "error" not in message, message
        return message["result"]

    def forget(self):
        self.problems, self.requests = [], []

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path, fragment="", dark=False, size=(1280, 900)):
        self.resize(*size)
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        for address in "about:blank", path.resolve().as_uri() + fragment:
            self.loaded = False
            self.forget()
            self.call("Page.navigate", url=address)
            while not self.loaded:
                self.receive()
        # A tab keeps 50 steps, and beyond that forgets first those that no real click made.
        self.call("Page.resetNavigationHistory")
        return self

    def run(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {expression})")

    def click(self, selector):
        assert self.each(selector, "node.dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true}))")

    def point(self, selector, clicks=1):
        """With the mouse, which stays where the first click was."""
        x, y = self.each(selector, "(node.scrollIntoView({block: 'center'}), node = node.getBoundingClientRect(), "
                                   "[node.x + node.width / 2, node.y + node.height / 2])")[0]
        self.click_at(x, y, clicks)

    def click_at(self, x, y, clicks):
        for count in range(1, clicks + 1):
            for kind in "mousePressed", "mouseReleased":
                self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)

    def travel(self, steps):
        """Back, or forward."""
        self.run(f"new Promise(done => {{ addEventListener('popstate', done); history.go({steps}) }}).then(() => 0)")

    def press(self, key):
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEYS.get(key, 0),
                      text="" if key in KEYS else key)

    def type(self, text):
        self.call("Input.insertText", text=text)

    def search(self, text):
        """By keyboard alone. Returns the side panel's text."""
        self.press("/")
        self.type(text)
        self.press("Enter")
        return self.each("#panel", "node.hidden ? '' : node.innerText")[0]

    def screenshot(self, whole=False):
        width, height = self.run("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"clip": {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}} if whole else {}
        return base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=whole, **clip)["data"])

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])
