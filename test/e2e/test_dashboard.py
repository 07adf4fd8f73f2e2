"""The dashboard, as Chromium shows it."""

import re
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

from support import browser
from support.case import Case
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import field

NORTH, EAST, SOUTH, WEST = (f"tile_path_{number}" for number in range(1, 5))


class Parser(HTMLParser):
    """Chromium writes a document out well formed, but for the elements that have no end tag."""

    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.tree.start(tag, dict(attributes))
        if tag in ("meta", "link", "img"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def open_page(web):
    parser = Parser()
    parser.feed(browser.dump_dom(web.url).strip())
    return parser.tree.close()


def text_of(page, name):
    return "".join(page.find(f".//*[@id='{name}']").itertext())


def tiles_of(page):
    return {tile.get("data-path"): tile for tile in page.iterfind(".//*[@class='tile']")}


class Dashboard(Case):
    def watch(self, *settings):
        server = self.serve(ANY_HTTP_PORT, *settings)
        return server.operator("Ada"), Web(server)

    def row_of_tiles(self, *paths, **header):
        """Only eastward links, and so large that from the middle of one no other is needed."""
        for path, east in zip(paths, (*paths[1:], None)):
            self.world.map(path, field(80, 1), enter_x=40, **({EAST: east} if east else {}),
                           **header)

    def test_shows_tiles_where_they_lie_and_as_they_stand(self):
        paths = ("/stored", "/idle", "/used", "/absent", "/failed")
        self.row_of_tiles(*paths)
        self.world.map("/below", field(80, 1), **{NORTH: "/absent"})
        operator, web = self.watch("swap.timeout=1h")
        web.await_states({"/town": "in use"})
        self.world.write("/failed", "no longer a map")
        operator.ask("goto /stored", "create apple", "drop all", "goto /idle", "goto /used",
                     "goto /failed", "swap /stored")
        web.await_states({"/stored": "stored", "/used": "in use", "/failed": "failed"})

        page = open_page(web)
        tiles = tiles_of(page)
        places = {path: re.search(r"grid-area: (\d+ / \d+)", tile.get("style"))[1]
                  for path, tile in tiles.items()}
        self.assertEqual(places, {path: f"1 / {i}" for i, path in enumerate(paths, 1)}
                         | {"/below": "2 / 4"})
        self.assertEqual([tiles[path].get("data-state") for path in paths],
                         ["stored", "idle", "in use", "absent", "failed"])
        self.assertRegex("".join(tiles["/idle"].itertext()), r"^(1h00m|5\dm\d\ds)$")
        self.assertIn("--life: ", tiles["/idle"].get("style"))
        self.assertEqual(tiles["/used"].findtext("*[@class='player']/span"), "Ada")
        self.assertRegex(text_of(page, "untiled"), r"^/townidle \w+$")

    def test_a_world_without_tiles_still_has_figures_and_charts(self):
        _, web = self.watch()
        web.await_states({"/town": "in use"})
        eventually(lambda: len(web.json("/live.json")["history"]) > 1, "some history")
        page = open_page(web)
        self.assertEqual(text_of(page, "health"), "healthy")
        self.assertEqual(text_of(page, "atlas-status"), "This world has no tiled maps.")
        self.assertIn("Players1Maps in memory1", text_of(page, "figures"))
        lines = [path.get("d") for path in page.iterfind(".//svg/g/path[2]")]
        self.assertEqual(len(lines), 7)
        for line in lines:
            self.assertRegex(line, r"^M[\d.,]+( [\d.,]+)+$")

    def test_hostile_names_stay_text(self):
        name = "</script><marquee onstart=alert(1)>&amp;\"'"
        tiled, untiled = "/<marquee>tiled", "/\"><marquee>"
        self.row_of_tiles(tiled, "/other", name=name)
        self.world.map(untiled, field(2, 2))
        operator, web = self.watch("swap.timeout=1h")
        operator.ask(f"goto {untiled}", f"goto {tiled}")
        web.await_states({tiled: "in use", untiled: "idle"})

        page = open_page(web)
        self.assertEqual(page.findall(".//marquee"), [])
        self.assertEqual(tiles_of(page)[tiled].findtext("*[@class='caption']"), name)
        self.assertIn(untiled, text_of(page, "untiled"))
        self.assertIn("<marquee>tiled", text_of(page, "players"))

    def test_links_that_loop_or_disagree_put_no_tile_on_another(self):
        self.world.map("/a", field(2, 2), **{EAST: "/b", WEST: "/b", SOUTH: "/c"})
        self.world.map("/b", field(2, 2), **{EAST: "/a", SOUTH: "/d", NORTH: "/missing"})
        self.world.map("/c", field(2, 2), **{EAST: "/e"})
        self.world.map("/d", field(2, 2))
        self.world.map("/e", field(2, 2))
        _, web = self.watch()
        web.await_states({})
        self.assertEqual({tile["path"]: (tile["column"], tile["row"])
                          for tile in web.json("/atlas.json")["tiles"]},
                         {"/a": (0, 0), "/b": (1, 0), "/c": (0, 1), "/d": (1, 1)})
