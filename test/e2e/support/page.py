"""A page in headless Chromium, used as a person would use it, through chromedriver.

    page = Page(self)           # In a test. Browsers are dear, so let one test try many things.
    page.open(web.url, PHONE)
    page.tap("#zoom-in")
    page.wait("document.querySelectorAll('.tile').length == arguments[0]", 6)

When the test ends, it fails if the page logged an error or asked another site for anything.
Start the server first, so that it outlasts the page.
"""

import base64
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from . import browser
from .waiting import PATIENCE, eventually


class Screen(NamedTuple):
    width: int
    height: int
    touch: bool = False


DESKTOP = Screen(1280, 800)
PHONE = Screen(360, 740, touch=True)

# WebDriver's codes for the keys that are no character, by the names that pages know them by.
KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008",
        "Control": "\ue009", "Alt": "\ue00a", "Escape": "\ue00c", "PageUp": "\ue00e",
        "PageDown": "\ue00f", "End": "\ue010", "Home": "\ue011", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015", "Delete": "\ue017",
        **{f"Numpad{digit}": chr(0xe01a + digit) for digit in range(10)}}

# What Chromium logs while a server is down. Give it to tolerate() in a test that stops one.
SERVER_DOWN = r"net::ERR_(CONNECTION_|EMPTY_RESPONSE|SOCKET_NOT)|WebSocket connection to .* failed"

# A request to another site is seen in the log, but never leaves the machine.
NO_OTHER_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"

# Polling harder than this takes the processor from the page that is waited for.
POLL_EVERY_S = 0.05


class Page:
    def __init__(self, test):
        """Starts a browser that lasts as long as `test`."""
        self._sites, self._tolerated = set(), []
        folder = Path(test.enterContext(
            tempfile.TemporaryDirectory(prefix="chromium-", ignore_cleanup_errors=True)))
        self._port = _start_driver(test, folder)
        self._session = ""
        options = {"binary": browser.find_chromium(),
                   "args": [*browser.flags(folder / "profile"), NO_OTHER_HOSTS],
                   "perfLoggingPrefs": {"enablePage": False}}
        self._session = "/" + self._call("", capabilities={"alwaysMatch": {
            "goog:chromeOptions": options,
            "goog:loggingPrefs": {"browser": "SEVERE", "performance": "ALL"}}})["sessionId"]
        test.addCleanup(self._call, "", method="DELETE")
        test.addCleanup(self.check)

    def _call(self, path, /, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=2 * PATIENCE)
        try:
            connection.request(method, f"/session{self._session}{path}", json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise AssertionError(f"{path} {body}: {value['message']}")
        return value

    def devtools(self, command, **parameters):
        """Sends a command of the Chrome DevTools Protocol."""
        return self._call("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, url, screen=DESKTOP):
        """Returns once the page has loaded."""
        self._sites.add(urlsplit(url).netloc)
        self.resize(screen)
        self._call("/url", url=url)

    def resize(self, screen):
        self.devtools("Emulation.setDeviceMetricsOverride", width=screen.width,
                      height=screen.height, deviceScaleFactor=1, mobile=screen.touch)
        self.devtools("Emulation.setTouchEmulationEnabled", enabled=screen.touch)

    def evaluate(self, expression, *arguments):
        """The value of a JavaScript expression, which may use `arguments`. A promise is awaited."""
        return self._call("/execute/sync", script=f"return ({expression})", args=arguments)

    def wait(self, expression, *arguments):
        """Waits until the expression is true by Python's rules, and returns its value."""
        return eventually(lambda: self.evaluate(expression, *arguments) or time.sleep(POLL_EVERY_S),
                          f"{expression} {list(arguments) or ''}")

    def texts(self, selector):
        """The text of each visible element that the CSS selector matches."""
        return self.evaluate("[...document.querySelectorAll(arguments[0])]"
                             ".filter(each => each.checkVisibility())"
                             ".map(each => each.innerText ?? each.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def await_text(self, selector, pattern):
        """Waits until the visible text there has this regular expression, and returns the match."""
        try:
            return eventually(
                lambda: re.search(pattern, self.text(selector)) or time.sleep(POLL_EVERY_S),
                f"{pattern!r} in {selector}")
        except AssertionError as error:
            raise AssertionError(f"{error}, which has {self.text(selector)!r}") from None

    def press(self, *keys):
        """Presses each in turn: a character, a name in KEYS, or a chord such as "Shift+Tab"."""
        actions = []
        for key in keys:
            chord = [KEYS.get(name, name) for name in re.split(r"(?<=\w)\+", key)]
            actions += [{"type": "keyDown", "value": each} for each in chord]
            actions += [{"type": "keyUp", "value": each} for each in reversed(chord)]
        self._call("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def type(self, text):
        """Types into whatever has the focus. A newline is Enter."""
        self.press(*("Enter" if character == "\n" else character for character in text))

    def click(self, selector, across=0.5, down=0.5):
        """Scrolls the element into view, and clicks that far across and down it."""
        place = self._place(selector, across, down)
        self.devtools("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in ("mousePressed", "mouseReleased"):
            self.devtools("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                          **place)

    def tap(self, selector, across=0.5, down=0.5):
        """The same with a finger. The page may get its click event a moment later."""
        place = self._place(selector, across, down)
        self.devtools("Input.dispatchTouchEvent", type="touchStart", touchPoints=[place])
        self.devtools("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def _place(self, selector, across, down):
        return self.wait("""((element, across, down) => {
            if (!element?.checkVisibility()) return null;
            element.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"});
            const box = element.getBoundingClientRect();
            return {x: box.x + across * box.width, y: box.y + down * box.height};
        })(document.querySelector(arguments[0]), arguments[1], arguments[2])""",
                         selector, across, down)

    def screenshot(self, path, whole=False):
        """Writes a PNG of the window, or of the whole page."""
        options = {}
        if whole:
            size = self.devtools("Page.getLayoutMetrics")["cssContentSize"]
            options = {"captureBeyondViewport": True, "clip": size | {"scale": 1}}
        picture = self.devtools("Page.captureScreenshot", **options)["data"]
        Path(path).write_bytes(base64.b64decode(picture))

    def tolerate(self, pattern):
        """Errors on the console that have this regular expression no longer fail the test."""
        self._tolerated.append(pattern)

    def check(self):
        """Fails if, since the last check, there was an error or a request to a site not opened."""
        faults = [entry["message"] for entry in self._call("/se/log", type="browser")
                  if not any(re.search(each, entry["message"]) for each in self._tolerated)]
        for entry in self._call("/se/log", type="performance"):
            event = json.loads(entry["message"])["message"]
            if event["method"] in ("Network.requestWillBeSent", "Network.webSocketCreated"):
                url = urlsplit(event["params"].get("request", event["params"])["url"])
                if url.scheme in ("http", "https", "ws", "wss") and url.netloc not in self._sites:
                    faults.append(f"a request to another site: {url.geturl()}")
        if faults:
            raise AssertionError("the page is at fault:\n" + "\n".join(faults))


def _start_driver(test, folder):
    """Returns its port."""
    if not shutil.which("chromedriver"):
        raise AssertionError("there is no chromedriver on PATH; `./quickstart test` installs it")
    log = folder / "driver.log"
    with log.open("w") as output:
        # In a group of its own, so that the browser ends with it whatever became of the session.
        driver = subprocess.Popen(["chromedriver", "--port=0"], stdin=subprocess.DEVNULL,
                                  stdout=output, stderr=output, process_group=0)
    test.addCleanup(driver.wait)
    test.addCleanup(os.killpg, driver.pid, signal.SIGKILL)

    # It picks a port that is free on IPv6, and gives up if the same one is taken on IPv4.
    outcome = r"successfully on port (\d+)\.|IPv4 port not available"
    port = eventually(lambda: re.search(outcome, log.read_text()), "chromedriver to start")[1]
    return int(port) if port else _start_driver(test, folder)
