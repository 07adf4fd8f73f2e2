"""The play page, used in Chromium as a player would use it."""

import signal

from support.case import Case
from support.client import PASSWORD
from support.page import PHONE, SERVER_DOWN, Page
from support.program import BUNDLED_WORLD, DEBIAN_WORLD
from support.web import ANY_HTTP_PORT, Web

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp; é"

# The sum of the colours of a small patch of the view, at a number of squares from the player.
BRIGHTNESS = """((dx, dy) => {
    const view = document.getElementById("view");
    const size = Math.max(32, 8 * Math.ceil(Math.max(view.width, view.height) / 23 / 8));
    return view.getContext("2d")
        .getImageData(view.width / 2 + dx * size - 12, view.height / 2 + dy * size - 12, 24, 24)
        .data.reduce((sum, value, at) => sum + (at % 4 < 3 ? value : 0), 0);
})"""


class PlayPage(Case):
    def start(self, *settings, world=BUNDLED_WORLD):
        self.server = self.serve(f"world.path={world}", "tick=120ms", "game.monsters=off",
                                 *settings)
        return Web(self.server)

    def type_command(self, line):
        self.page.press("Enter")
        self.page.devtools("Input.insertText", text=line)
        self.page.press("Enter", "Escape")

    def await_square(self, x, y):
        self.page.await_text("#square", f"^{x}, {y}$")

    def prefer_motion(self, value):
        self.page.devtools("Emulation.setEmulatedMedia",
                           features=[{"name": "prefers-reduced-motion", "value": value}])

    def become_operator(self):
        self.type_command(f"dm {self.server.token()}")
        self.page.await_text("#log", "dm …\n+You are now an operator")

    def test_playing_in_a_crowd_on_two_screens_and_across_restarts(self):
        web = self.start(ANY_HTTP_PORT, "swap.timeout=300ms")
        page = self.page = Page(self)
        self.prefer_motion("reduce")  # It spares the processor.
        page.open(web.url + "play")
        self.log_in()
        self.walk_and_handle_things()
        self.join_a_crowd()
        self.watch_the_tiles()
        self.see_darkness_and_animation()
        page.resize(PHONE)
        self.play_by_touch()

        page.tolerate(SERVER_DOWN)
        self.come_back_after_a_restart(f"listen.http=127.0.0.1:{web.port}")
        self.come_back_to_crossfires_world(f"listen.http=127.0.0.1:{web.port}")

    def log_in(self):
        page = self.page
        page.await_text("#question", "Name:")
        page.type("no good\n")
        page.await_text("#advice", "A name is a letter")
        page.type("Ada\n")
        for question in ("^Password:", "Repeat password:"):
            page.await_text("#question", question)
            self.assertEqual(page.evaluate("document.activeElement.type"), "password")
            page.type(PASSWORD + "\n")
        page.await_text("#hero", "Ada")
        self.assertNotIn(PASSWORD, page.text("body"))

    def walk_and_handle_things(self):
        page = self.page
        x, y = map(int, page.await_text("#square", r"(\d+), (\d+)").groups())
        page.press("ArrowUp", "a")
        page.await_text("#log .reading", "The general store")
        self.await_square(x, y - 1)
        page.press("Numpad3", "ArrowLeft")
        self.await_square(x, y)
        page.click("#view", across=0.5 + 3 / 23)
        self.await_square(x + 3, y)

        self.become_operator()
        self.type_command("create apple 3")
        self.type_command("lock apple")
        page.await_text("#pack .move", "Unlock")
        page.click("#pack .move")
        page.await_text("#pack .move", "Drop")
        page.click("#pack .move")
        page.await_text("#floor", "3 apples")
        page.click("#floor .move")
        page.await_text("#pack", "3 apples")

    def join_a_crowd(self):
        page = self.page
        crowd = [self.server.player() for _ in range(21)]
        page.await_text("#players", "22 players")
        crowd[0].ask(f"say {MARKUP}")
        self.assertEqual(page.await_text("#log .speech", "says: (.*)")[1], MARKUP)
        page.type("thello\n")
        page.press("Escape")
        crowd[-1].expect("Ada says: hello")
        for player in crowd:
            player.quit()

    def watch_the_tiles(self):
        page = self.page
        page.await_text("#backend", "pool")
        page.await_text("#resident", r"\d\sMiB")
        page.await_text("#last-load", r"\d\s[µm]?s")
        self.type_command("goto /wilds/wilds_1_1 25 25")
        page.await_text("#chosen", "wilds_1_1: in use")
        self.type_command("goto /wilds/wilds_2_1 25 25")
        page.await_text("#chosen", "wilds_2_1: in use")  # The grid has moved, so it can be clicked.
        page.await_text("#changes", r"wilds_1_1\s+left, freeing")
        page.click(".tile[data-path='/wilds/wilds_1_1']")
        page.await_text("#chosen", "wilds_1_1: on disk")

    def see_darkness_and_animation(self):
        page = self.page
        self.type_command("goto /mine/level_3 5 2")
        self.await_square(5, 2)
        page.wait(f"{BRIGHTNESS}(1, 0) > 1.5 * {BRIGHTNESS}(0, 4) && {BRIGHTNESS}(0, 4) > 20000")
        self.type_command("recall")
        self.await_square(15, 15)

        # It takes more changes than the arrival of a still picture would make.
        self.prefer_motion("no-preference")
        page.wait(f"(window.seen ??= new Set()).add({BRIGHTNESS}(-4.5, -2.8)).size > 2")
        self.prefer_motion("reduce")

    def play_by_touch(self):
        page = self.page
        page.tap("#view", across=0.5 - 64 / 342)
        self.await_square(13, 15)
        page.tap("#pad [aria-label=South]")
        page.await_text("#square", r"^13, (1[6-9]|2\d)$")  # A slow tap takes more steps.
        self.type_command("recall")
        self.await_square(15, 15)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), PHONE.width)

    def restart(self, *settings, **options):
        self.page.await_text("#outage", "The connection is lost")
        self.start(*settings, **options)

    def come_back_after_a_restart(self, address):
        page = self.page
        square = page.text("#square")
        self.server.stop()
        self.restart(address, "allocator.backend=calloc")
        page.await_text("#backend", "calloc")
        page.await_text("#pack", "3 apples")
        self.assertEqual([page.text(each) for each in ("#hero", "#square", "#connection")],
                         ["Ada", square, "connected"])

        # The page must not take the character back from whoever has logged in as it.
        self.server.player("Ada")
        page.await_text("#advice", "You have logged in from somewhere else")
        page.tap("#guest")
        page.await_text("#hero", "(?i)guest")

    def come_back_to_crossfires_world(self, address):
        page = self.page
        self.server.stop(signal.SIGKILL, -signal.SIGKILL)
        self.restart(address, "state=other", world=DEBIAN_WORLD)
        page.await_text("#chosen", "/world/world_105_115: in use")
        page.wait(f"{BRIGHTNESS}(2, 2) > 60000")
