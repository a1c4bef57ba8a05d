"""Headless Firefox, driven through Marionette on loopback. It opens only files, and resolves no name."""
import base64
import json
import os
import socket
import subprocess

from browser import Browser
from labs import eventually

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
               "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
               "focusmanager.testmode": True, "ui.useOverlayScrollbars": 1}
# WebDriver's code points for keys.
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Tab": "\ue004", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
ERRORS_OF_PAGE = """return Services.console.getMessageArray()
    .filter(line => line instanceof Ci.nsIScriptError && line.sourceName.startsWith('file:') && line.flags == 0)
    .map(line => line.errorMessage)"""


class Firefox(Browser):
    """`problems` has the open page's errors. Its requests are not known."""

    def __init__(self, program, profile):
        profile.mkdir(exist_ok=True)
        (profile / "user.js").write_text(
            "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--remote-allow-system-access", "--profile", profile],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={**os.environ, "HOME": str(profile)})
        port = profile / "MarionetteActivePort"
        assert eventually(lambda: port.exists() and port.read_text()), "Firefox does not start"
        self.socket = socket.create_connection(("127.0.0.1", int(port.read_text())), 120)
        self.stream = self.socket.makefile("rb")
        self.receive()
        self.call("WebDriver:NewSession")
        self.requests = []

    def close(self):
        self.stream.close()
        self.socket.close()
        self.process.terminate()
        self.process.wait(20)

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, method, **params):
        text = json.dumps([0, 1, method, params]).encode()
        self.socket.sendall(b"%d:%s" % (len(text), text))
        _, _, error, answer = self.receive()
        assert error is None, error
        return answer.get("value") if isinstance(answer, dict) else answer

    def run_in_firefox(self, script):
        """With the rights of the browser's own window."""
        self.call("Marionette:SetContext", value="chrome")
        answer = self.call("WebDriver:ExecuteScript", script=script, args=[])
        self.call("Marionette:SetContext", value="content")
        return answer

    @property
    def problems(self):
        return self.run_in_firefox(ERRORS_OF_PAGE)

    def forget(self):
        self.run_in_firefox("Services.console.reset()")

    def resize(self, width, height):
        """A window cannot be as narrow as a phone, but the page within it can."""
        self.call("WebDriver:SetWindowRect", width=max(width, 600) + 50, height=height + 200)
        self.run_in_firefox("const style = gBrowser.selectedBrowser.style; "
                            f"style.minWidth = style.maxWidth = '{width}px'; "
                            f"style.minHeight = style.maxHeight = '{height}px'")
        assert eventually(lambda: self.run("[innerWidth, innerHeight]") == [width, height])

    def open(self, path, fragment="", dark=False, size=(1280, 900)):
        self.run_in_firefox("Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', "
                            f"{0 if dark else 1})")
        self.call("WebDriver:Navigate", url="about:blank")
        self.resize(*size)
        self.forget()
        self.call("WebDriver:Navigate", url=path.resolve().as_uri() + fragment)
        return self

    def run(self, script):
        return self.call("WebDriver:ExecuteScript", script=f"return ({script})", args=[])

    def act(self, kind, actions):
        self.call("WebDriver:PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def click_at(self, x, y, clicks):
        click = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.act("pointer", [{"type": "pointerMove", "x": int(x), "y": int(y)}, *click * clicks])
        self.call("WebDriver:ReleaseActions")

    def press(self, key):
        self.act("key", [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")])

    def type(self, text):
        for letter in text:
            self.press(letter)

    def screenshot(self, whole=False):
        return base64.b64decode(self.call("WebDriver:TakeScreenshot", full=whole))

    def pdf(self):
        return base64.b64decode(self.call("WebDriver:Print"))
