"""The dashboard: the data that it reads, and the page as a person uses it."""

import signal

from support.case import Case
from support.page import DESKTOP, PHONE, SERVER_DOWN, Page, Screen
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import field, thing, way

NORTH, EAST, SOUTH, WEST = (f"tile_path_{number}" for number in range(1, 5))

# Whatever overlaps another label, leaves the grid or its card, is cut short, or makes the page
# scroll sideways.
MISPLACED = """(() => {
    const box = element => element.getBoundingClientRect();
    const inside = (a, b) => a.left > b.left - 1 && a.right < b.right + 1;
    const meet = (a, b) => a.left < b.right && b.left < a.right &&
                           a.top < b.bottom && b.top < a.bottom;
    const all = selector => [...document.querySelectorAll(selector)]
        .filter(each => each.checkVisibility());
    const view = box(document.getElementById("viewport"));
    const width = document.documentElement.clientWidth;
    return [
        ...all(".label").filter(label => !inside(box(label), view) ||
            box(label).top < view.top - 1 || box(label).bottom > view.bottom + 1 ||
            all("#markers div").some(other => other != label && meet(box(label), box(other)))),
        ...all("section :is(table, h2, h3, button, input, select, li, dd, .axis span)")
            .filter(each => !inside(box(each), box(each.closest("section")))),
        ...all("#details").filter(each => each.scrollHeight > each.clientHeight),
        ...all("section, .notice, nav, h1").filter(each => box(each).right > width),
    ].map(each => each.outerHTML.slice(0, 200));
})()"""

TILE_WIDTH = "document.querySelector('.tile').getBoundingClientRect().width"
FOCUSED_ROW = "document.activeElement.dataset.key"


def tile(path):
    return f".tile[data-path='{path}']"


class DashboardCase(Case):
    def watch(self, *settings):
        self.server = self.serve(ANY_HTTP_PORT, "swap.timeout=1h", *settings)
        self.web = Web(self.server)

    def row_of_tiles(self, *paths, **header):
        """Only eastward links, and so large that from the middle of one no other is needed."""
        for path, east in zip(paths, (*paths[1:], None)):
            self.world.map(path, field(80, 1), enter_x=40, **({EAST: east} if east else {}),
                           **header)


class Data(DashboardCase):
    def atlas(self):
        self.web.await_states({})
        return self.web.json("/atlas.json")

    def places(self):
        return {each["path"]: (each["column"], each["row"]) for each in self.atlas()["tiles"]}

    def test_links_that_loop_or_disagree_put_no_tile_on_another(self):
        self.world.map("/a", field(2, 2), **{EAST: "/b", WEST: "/b", SOUTH: "/c"})
        self.world.map("/b", field(2, 2), **{EAST: "/a", SOUTH: "/d", NORTH: "/missing"})
        self.world.map("/c", field(2, 2), **{EAST: "/e"})
        self.world.map("/d", field(2, 2))
        self.world.map("/e", field(2, 2))
        self.watch()
        self.assertEqual(self.places(), {"/a": (0, 0), "/b": (1, 0), "/c": (0, 1), "/d": (1, 1)})
        self.assertEqual([each["path"] for each in self.atlas()["untiled"]], ["/e", "/town"])

    def test_broken_tiles_keep_their_places_and_mended_ones_are_read_again(self):
        self.world.map("/a", field(2, 2), **{EAST: "/b", SOUTH: "/no_map", WEST: "/missing"})
        self.world.write("/b", "arch map\nwidth 2\nheight 2\nend\narch floor\n")
        self.world.write("/no_map", "nothing like one")
        self.watch()
        self.assertEqual(self.places(), {"/a": (0, 0), "/b": (1, 0), "/no_map": (0, 1)})
        self.assertRegex(self.atlas()["tiles"][1]["failure"], r"/b:\d+: ")

        self.world.map("/new", field(2, 2))
        self.world.map("/b", field(2, 2), **{EAST: "/new"})
        self.world.map("/missing", field(2, 2))
        self.world.write("/a", "broken in its turn")
        self.world.file("/no_map").unlink()
        wanted = {"/missing": (-1, 0), "/a": (0, 0), "/b": (1, 0), "/new": (2, 0)}
        eventually(lambda: self.places() == wanted, "the new layout")
        tiles = self.atlas()["tiles"]
        self.assertEqual([each["path"] for each in tiles if each["failure"]], ["/a"])
        self.assertEqual(len({each["sketch"] for each in tiles}), 1)

    def test_a_tile_that_only_a_later_map_names_is_sketched(self):
        self.row_of_tiles("/z", "/a")
        self.watch()
        first, second = self.atlas()["tiles"]
        self.assertEqual(first["sketch"], second["sketch"])
        self.assertNotIn("AAAA", first["sketch"])

    def test_an_untiled_map_is_placed_at_the_nearest_way_in(self):
        self.world.map("/a", field(4, 4), way("stairs", 1, 2, "inn/hall"), **{EAST: "/b"})
        self.world.map("/b", field(4, 4), way("stairs", 3, 0, "/inn/yard"))
        self.world.map("/inn/hall", field(2, 2), way("stairs", 0, 0, "cellar"),
                       way("stairs", 1, 0, "yard"), way("stairs", 1, 1, "/nowhere"))
        self.world.map("/inn/cellar", field(2, 2), way("stairs", 0, 0, "hall"))
        self.world.map("/inn/yard", field(2, 2))
        self.watch()
        door, gate = {"map": "/a", "x": 1, "y": 2}, {"map": "/b", "x": 3, "y": 0}
        self.assertEqual({each["path"]: each["entrance"] for each in self.atlas()["untiled"]},
                         {"/inn/hall": door, "/inn/cellar": door, "/inn/yard": gate, "/town": None})

    def test_ways_in_start_from_the_largest_sheet_and_pass_through_dungeons(self):
        self.world.map("/a_cave", field(4, 4), way("stairs", 0, 1, "/gate"),
                       way("stairs", 0, 2, "/!", msg="final_map lair"), **{EAST: "/b_cave"})
        self.world.map("/x", field(4, 4), way("stairs", 3, 2, "/gate"), **{EAST: "/y", SOUTH: "/z"})
        self.world.map("/gate", field(2, 2), way("stairs", 0, 0, "/b_cave"))
        for path in ("/b_cave", "/y", "/z", "/lair"):
            self.world.map(path, field(4, 4))
        self.watch()
        atlas = self.atlas()
        gate, pit = {"map": "/x", "x": 3, "y": 2}, {"map": "/a_cave", "x": 0, "y": 2}
        self.assertEqual({each["path"]: each["entrance"]
                          for each in atlas["tiles"] + atlas["untiled"] if each["entrance"]},
                         {"/gate": gate, "/a_cave": gate, "/b_cave": gate, "/lair": pit})

    def test_the_latest_entrances_are_kept_and_coming_back_forgets_them(self):
        for number in range(11):
            self.world.map(f"/{number}", field(2, 1), way("stairs", 0, 0, f"/{number + 1}"),
                           way("stairs", 1, 0, "/4"), **{SOUTH: "/town"})
        self.watch()
        operator = self.server.operator()

        def await_entrances(numbers):
            wanted = [[{"map": f"/{number}", "x": 0, "y": 0} for number in numbers]]
            eventually(lambda: wanted == [each["entrances"] for each in
                                          self.web.json("/live.json")["players"]], str(wanted))

        operator.ask("goto /0", *["apply"] * 10)
        await_entrances(range(2, 10))
        operator.ask("east", "apply")
        await_entrances([3])

    def test_reloads_and_draining_heaps_are_reported(self):
        self.configure("allocator: {backend: pool}\n")
        self.watch()
        operator = self.server.operator()
        self.assertIsNone(self.web.json("/live.json")["reload"])

        def await_live(condition):
            return eventually(lambda: condition(live := self.web.json("/live.json")) and live,
                              "news of the reload")

        self.configure("allocator: {backend: calloc}\n")
        operator.ask("reload")
        live = await_live(lambda live: live["history"][-1]["draining_bytes"] and live["heaps"])
        self.assertEqual([each["backend"] for each in live["heaps"]], ["calloc", "pool"])
        self.assertGreater(live["heaps"][1]["live_bytes"], 0)
        self.assertTrue(live["reload"]["applied"])

        self.configure("tikc: 1s\n")
        self.server.process.send_signal(signal.SIGHUP)
        live = await_live(lambda live: not live["reload"]["applied"])
        self.assertIn("firebreak.yaml:1: tikc: unknown key", live["reload"]["report"])


class InBrowser(DashboardCase):
    """Browsers are dear to start, so one visit tries everything in turn."""

    HOSTILE_NAME = "</script><marquee onstart=alert(1)>&amp;\"'"
    HOSTILE_PATH = "/\"><marquee>" + "_long" * 20
    ROW = ("/stored", "/idle", "/used", "/absent", "/broken", *(f"/east_{n}" for n in range(25)))

    def test_a_visit(self):
        self.build_world()
        self.configure("allocator: {backend: pool}\n")
        self.watch("tick=20ms")
        self.page = Page(self)
        self.gather_players()
        self.page.open(self.web.url)
        for step in (self.see_the_grid, self.use_the_lists, self.use_the_keyboard,
                     self.use_a_phone, self.mend_a_tile, self.reload, self.stall, self.restart,
                     self.restart_unseen):
            step()
            self.page.check()

    def build_world(self):
        self.row_of_tiles(*self.ROW, name=self.HOSTILE_NAME)
        self.world.map("/below", field(80, 1), way("stairs", 7, 0, "/large"), **{NORTH: "/absent"})
        self.world.map("/east_0", field(80, 1), **{WEST: "/broken", EAST: "/east_1"})
        self.world.write("/broken", "no longer a map")
        self.world.map("/large", field(40, 40))
        self.world.map(self.HOSTILE_PATH, field(2, 2))
        self.world.map("/isle_1", field(2, 2), **{EAST: "/isle_2"})
        for path in ("/isle_2", *(f"/spare/{number}" for number in range(300))):
            self.world.map(path, field(1, 1))

    def gather_players(self):
        self.operator = self.server.operator()
        self.operator.ask("goto /stored", "create apple", "drop all", "goto /idle", "goto /large",
                          f"goto {self.HOSTILE_PATH}", "goto /used", "swap /stored")
        self.guests = [self.server.operator() for _ in range(23)]
        for number, guest in enumerate(self.guests[:-2]):
            guest.ask(f"goto /east_{number // 2 + 1}")
        self.web.await_states({"/stored": "stored", "/used": "in use"})

    def keys(self, card):
        return self.page.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(row => row.dataset.key)",
            f"{card} tbody tr")

    def await_chosen_tile(self, path):
        self.page.wait("""(tile => tile?.ariaSelected == "true" &&
            (({x, y, width, height}) => document.elementFromPoint(x + width / 2, y + height / 2))(
                tile.getBoundingClientRect()) == tile)(document.querySelector(arguments[0]))""",
                       tile(path))

    def see_the_grid(self):
        page = self.page
        page.await_text("#maps h2", r"^Maps 336$")
        page.await_text("#health", "^healthy$")
        page.await_text("#figures", "Players\n24\n")
        tiles = page.evaluate("""Object.fromEntries([...document.querySelectorAll(".tile")].map(
            tile => [tile.dataset.path, [tile.style.gridArea, tile.dataset.state]]))""")
        self.assertEqual([tiles[path] for path in (*self.ROW[:5], "/below")],
                         [["1 / 1", "stored"], ["1 / 2", "idle"], ["1 / 3", "in use"],
                          ["1 / 4", "absent"], ["1 / 5", "failed"], ["2 / 4", "absent"]])
        legend = dict(each.rsplit(" ", 1) for each in page.texts("#states button"))
        self.assertEqual(sum(map(int, legend.values())), 336)
        self.assertEqual((legend["failed"], legend["stored changes"]), ("1", "1"))
        self.assertEqual(page.evaluate("document.querySelectorAll('.plot g').length"), 7)
        self.assertIn(self.HOSTILE_NAME, page.text("#maps"))
        self.assertIn(self.HOSTILE_PATH, page.text("#maps"))
        self.assertRegex(page.text("#maps [data-key='/idle'] .state"), r"^idle\s+leaves in \d")
        self.assertEqual(page.text("#world-name"), f"{self.folder.name}/maps")
        self.assertEqual(page.evaluate("document.title"), f"{self.folder.name}/maps · Firebreak")
        self.assertIsNone(page.evaluate("document.querySelector('marquee')"))
        self.assertEqual(page.evaluate("document.getElementById('play').checkVisibility()"),
                         self.web.request("/play").status == 200)
        self.assertTrue(page.texts(".label"))
        self.assertEqual(page.evaluate(MISPLACED), [])

    def use_the_lists(self):
        page = self.page
        self.assertEqual(self.keys("#players"), [f"guest {number}" for number in range(1, 25)])
        self.assertEqual(self.keys("#maps")[0], "/broken")
        page.evaluate("document.querySelector('#maps .rows').scrollTop = 1e6")
        page.wait("document.querySelectorAll('#maps tbody tr').length == 336")

        page.click("#maps th:last-child button")
        self.assertEqual(self.keys("#maps")[0], "/large")
        page.click("#maps tbody tr")
        self.await_chosen_tile("/below")
        self.assertRegex(page.text("#details"), r"(?s)1,600.*The way in is at /below 7,0\.")

        page.click("#maps input")
        page.type("ISLE_2\n")
        self.assertEqual(self.keys("#maps"), ["/isle_2"])
        self.await_chosen_tile("/isle_2")
        page.press("Escape")

        page.click("#maps input")
        page.type("spare/2\n")
        page.await_text("#details-path", "^/spare/2$")
        page.press("Escape")

        page.click("#players input")
        page.type("Guest 5\n")
        self.assertEqual(self.keys("#players")[:2], ["guest 5", "guest 15"])
        page.await_text("#details-place", "guest 5 is at")
        page.press("Escape")
        page.type("east_11\n")
        self.assertEqual(self.keys("#players"), ["guest 22"])
        self.await_chosen_tile("/east_11")
        page.press("Escape")
        self.guests[20].ask("goto /east_24")
        self.await_chosen_tile("/east_24")
        self.assertEqual(page.text(".label.chosen"), "guest 22")
        self.assertEqual(page.evaluate(MISPLACED), [])

    def use_the_keyboard(self):
        page = self.page
        page.click("#players th:nth-child(2) button")
        page.press("Tab", "Tab", "Home", "ArrowDown", "Enter")
        self.assertEqual(page.evaluate(FOCUSED_ROW), "guest 3")
        self.guests[1].ask("goto /used")
        eventually(lambda: self.keys("#players")[-1] == "guest 3", "the row to move")
        self.assertEqual(page.evaluate(FOCUSED_ROW), "guest 3")
        self.assertEqual(page.evaluate("document.activeElement.ariaSelected"), "true")
        self.guests[1].quit()
        page.wait(f"{FOCUSED_ROW} == 'guest 1'")

        page.click("#zoom-fit")
        fitted = page.evaluate(TILE_WIDTH)
        page.press("Tab", "+", "ArrowRight", "ArrowRight")
        self.assertAlmostEqual(page.evaluate(TILE_WIDTH), 2 * fitted, delta=1)
        self.assertRegex(page.text("#details"), r"^/broken\s+maps/broken:1: not a map")
        page.press("0", "Escape")

    def use_a_phone(self):
        page = self.page
        page.resize(PHONE)
        page.wait(f"{TILE_WIDTH} < 12")
        self.assertEqual(page.evaluate(MISPLACED), [])
        for least in (20, 40):
            page.tap("#zoom-in")
            page.wait(f"{TILE_WIDTH} > {least}")
        page.tap(tile("/idle"))
        page.await_text("#details", r"(?s)^/idle.*Objects\s80\s.*Leaves in\s(1h00m|5\dm)")
        page.tap("#states [data-state='failed']")
        page.await_text("#maps h2", "^Maps 1 of 336$")
        page.tap("#maps tbody tr")
        self.await_chosen_tile("/broken")
        self.assertEqual(page.evaluate(MISPLACED), [])
        for width in (700, 768, 1024, 1200):
            page.resize(Screen(width, 700))
            eventually(lambda: page.evaluate(MISPLACED) == [], f"a tidy page at {width} px")
        page.resize(DESKTOP)

    def mend_a_tile(self):
        self.operator.ask("goto /broken")
        self.web.await_states({"/broken": "failed"})
        self.world.write("/broken", "arch map\nwidth 2\nheight 2\nend\narch floor\n")
        self.page.await_text("#details-failure", r"/broken:[2-9]")
        self.world.map("/broken", field(80, 1))
        self.page.await_text("#details-figures", r"State\sabsent")
        self.assertEqual(self.page.text("#details-failure"), "")

    def reload(self):
        self.configure("allocator: {backend: calloc}\n")
        self.operator.ask("reload")
        self.page.await_text("#draining", r"The old pool heap is draining, with \d.* left")
        self.page.await_text(".chart", r"draining [1-9]")
        self.configure("tikc: 1s\n")
        self.operator.ask("reload")
        self.page.await_text("#reload.red", "Reload failed.* tikc: unknown key")

    def stall(self):
        page = self.page
        self.addCleanup(self.server.process.send_signal, signal.SIGCONT)
        self.server.process.send_signal(signal.SIGSTOP)
        page.await_text("#outage", "The server does not answer")
        page.await_text("#figures dd", r"^[–\s]+$")
        self.server.process.send_signal(signal.SIGCONT)
        page.await_text("#health", "healthy")

        # What the listener says to a first visit while only the loop is stalled.
        stalled = {"age_ms": 3000, "listed": False, "maps": [], "players": [], "heaps": [],
                   "run": 0}
        page.evaluate("""(window.realFetch = fetch, window.fetch = async path => Response.json(
            {...await (await realFetch(path)).json(), ...arguments[0]}), null)""", stalled)
        page.await_text("#health", "the loop has stopped ticking")
        self.assertEqual(page.text("#players .rows > p"), "Not known until the server answers.")
        page.evaluate("(window.fetch = realFetch, null)")

    def restart(self):
        page = self.page
        page.tolerate(SERVER_DOWN)
        self.configure("")
        for paths, status in ((["/isle_1", "/town"], ""), ([], "This world has no tiled maps.")):
            self.server.stop()
            page.await_text("#health", "the server does not answer")
            self.assertNotIn("Nobody is playing", page.text("#players"))
            for path in (*self.ROW, "/isle_1"):
                self.world.file(path).unlink(missing_ok=True)
            self.row_of_tiles(*paths)
            self.watch(f"listen.http=127.0.0.1:{self.web.port}")
            page.await_text("#restart", "The server has restarted")
            page.wait("document.getElementById('atlas-status').textContent == arguments[0]", status)
            self.assertEqual(page.evaluate(
                "[...document.querySelectorAll('.tile')].map(tile => tile.dataset.path)"), paths)
            page.await_text("#health", "^healthy$")
            page.await_text("#players", "Nobody is playing")

    def restart_unseen(self):
        page = self.page
        page.evaluate("""Object.defineProperty(document, "hidden",
                                               {value: true, configurable: true}).hidden""")
        self.server.stop()
        self.world.folder.rename(self.folder / "islands")
        self.watch(f"listen.http=127.0.0.1:{self.web.port}", "world.path=islands")
        page.wait("document.title == 'restarted · islands · Firebreak'")

        # The reader comes back an hour later.
        page.evaluate("""(window.fetch = async path => {
            const answer = await (await realFetch(path)).json();
            if (answer.status) answer.status.uptime_s += 3600;
            return Response.json(answer);
        }, delete document.hidden)""")
        page.await_text("#restart", r"restarted on another world, islands\.\s+1h00m ago")
        page.wait("document.title == 'islands · Firebreak'")


class Following(DashboardCase):
    """The cave is a smaller sheet of tiles, and has a way of its own into the gatehouse."""

    # The tile and the square under the chosen player's dot, if that is in view.
    MARK = """(dot => {
        if (!dot) return null;
        const {x, y, width, height} = dot.getBoundingClientRect();
        const tile = document.elementFromPoint(x + width / 2, y + height / 2);
        if (!tile) return null;
        const box = tile.getBoundingClientRect();
        return [tile.dataset.path, Math.floor(10 * (x + width / 2 - box.x) / box.width),
                dot.classList.contains("indoors")];
    })(document.querySelector(".dot.chosen"))"""

    def setUp(self):
        super().setUp()
        for folder, archetype in (("floorstyles", "floor"), ("wallstyles", "wall"),
                                  ("exitstyles/generic", "stairs")):
            self.world.map(f"/styles/{folder}/plain", [" "], thing(archetype))
        self.world.map("/west", field(10, 10), way("stairs", 2, 5, "/gate"),
                       way("stairs", 4, 5, "/home", unique=1), **{EAST: "/middle"})
        self.world.map("/middle", field(10, 10), way("stairs", 7, 5, "/gate"),
                       **{WEST: "/west", EAST: "/east"})
        self.world.map("/east", field(10, 10), **{WEST: "/middle"})
        self.world.map("/gate", field(2, 2), way("stairs", 0, 0, "/cave_1", (5, 5)))
        self.world.map("/cave_1", field(10, 10), way("stairs", 1, 1, "/gate"),
                       way("stairs", 5, 5, "/!"), **{EAST: "/cave_2"})
        self.world.map("/cave_2", field(10, 10), **{WEST: "/cave_1"})
        self.world.map("/home", field(2, 2), way("stairs", 0, 0, "/!"))
        self.watch()
        self.page = Page(self)

    def await_mark(self, where, *wanted):
        self.page.await_text("#details-path", where)
        eventually(lambda: self.page.evaluate(self.MARK) == list(wanted), f"a mark at {wanted}")

    def show_sheet(self, path):
        self.page.evaluate("""(menu => (menu.value = arguments[0],
            menu.dispatchEvent(new Event("change"))))(document.getElementById("sheets"))""", path)

    def test_a_player_is_always_in_view(self):
        page, ada = self.page, self.server.operator("Ada")
        ada.ask("goto /gate")
        page.open(self.web.url, PHONE)
        page.await_text("#maps h2", r"^Maps 11$")
        page.click("#players tbody tr")
        self.await_mark("^/gate$", "/middle", 7, True)

        ada.ask("apply", "apply")
        self.await_mark("^/random/", "/cave_1", 5, True)
        self.show_sheet("/east")
        self.await_mark("^/random/", "/middle", 7, True)

        # This is not the nearest entrance. It is remembered at any depth, and over a logout.
        ada.ask("goto /west 2 5", "apply")
        self.await_mark("^/gate$", "/west", 2, True)
        ada.ask("apply", "apply")
        page.await_text("#details-path", "^/random/")
        ada.quit()
        page.await_text("#details-place", "Ada is no longer here")
        ada = self.server.operator("Ada")
        self.await_mark("^/random/", "/cave_1", 5, True)
        self.show_sheet("/east")
        self.await_mark("^/random/", "/west", 2, True)
        ada.ask("goto /gate")
        self.await_mark("^/gate$", "/middle", 7, True)

        ada.ask("goto /west 4 5", "apply")
        self.await_mark("^/~Ada/home$", "/west", 4, True)
        level = ada.go("apply").split()[0]
        self.await_mark(level, "/west", 4, True)
        ada.ask("goto /east 1 5")
        self.await_mark("^/east$", "/east", 1, False)
        ada.ask(f"goto {level}")
        self.await_mark(level, "/west", 4, True)

        # A tile is then wider than the view.
        ada.ask("goto /middle 1 5")
        self.await_mark("^/middle$", "/middle", 1, False)
        page.evaluate("(document.getElementById('frame').style.width = '120px', null)")
        for _ in range(3):
            page.click("#zoom-in")
        self.await_mark("^/middle$", "/middle", 1, False)
        ada.ask("east 7")
        self.await_mark("^/middle$", "/middle", 8, False)
