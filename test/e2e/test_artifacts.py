"""`artifact NAME`, as players meet it: in maps, packs, stores, compiled copies and the client."""

import json
import re

from support.case import Case
from support.graphical import GraphicalClient
from support.program import DEBIAN_WORLD
from support.world import map_text, thing

ANY_CLIENT_PORT = "listen.crossfire=127.0.0.1:0"


def entry(name, weight):
    return f"Allowed all\nchance 1\nObject {name}\ntype 6\nweight {weight}\nend\n"


class Artifacts(Case):
    def setUp(self):
        super().setUp()
        self.world.write("/artifacts", entry("the Long Road", 50))
        self.world.map("/town", ["@."], thing("apple", nrof=5, artifact="the Long Road"))

    def examined(self):
        server = self.serve()
        line, = server.player().ask("examine apple")
        server.stop()
        return line

    def test_it_is_split_carried_saved_and_joined_again(self):
        server = self.serve()
        server.player("Ada").ask("get 3 road", "east", "drop 1 long r")
        server.stop()
        self.assertNotRegex(self.stored("/town"), "title|weight")
        player = self.serve().player("Ada")
        self.assertEqual(player.ask("examine Road"), ["You see: apple of the Long Road, 0.1 kg."])
        self.assertEqual(player.inventory(), ["2 apple of the Long Road"])
        player.ask("get of the Long Road", "west", "get all road")
        self.assertEqual(player.inventory(), ["5 apple of the Long Road"])

    def test_a_name_fits_better_than_a_title(self):
        self.world.map("/town", ["@"], thing("book", name="road map"),
                       thing("apple", artifact="the Long Road"))
        self.assertEqual(self.serve().player().ask("get ong", "get road"),
                         ["There is nothing like that here to pick up.", "You pick up: road map."])

    def test_what_was_stored_without_artifacts_gets_them(self):
        self.world.file("/artifacts").rename(self.folder / "aside")
        server = self.serve()
        server.player("Ada").ask("get 3 apple")
        server.await_log("maps/town:.*does nothing to `apple`")
        server.stop()
        (self.folder / "aside").rename(self.world.file("/artifacts"))
        player = self.serve().player("Ada")
        self.assertEqual((player.inventory(), player.underfoot()[0]),
                         (["3 apple of the Long Road"], "2 apple of the Long Road"))

    def test_an_imported_character_has_them(self):
        file = self.folder / "old/players/Ada/Ada.pl"
        file.parent.mkdir(parents=True)
        file.write_text("password ab/G8gtZdMwak\nmap /town\nendplst\n" + thing(
            "hero", holding=[thing("apple", artifact="the Long Road")], name="Ada"))
        self.firebreak("import", "old")
        self.assertEqual(self.serve().player("Ada").inventory(), ["apple of the Long Road"])

    def test_a_compiled_copy_follows_the_file_of_artifacts(self):
        self.firebreak("compile")
        self.assertEqual(self.examined(), "You see: 5 apple of the Long Road, 0.5 kg.")
        self.world.write("/artifacts", entry("Haste", 10) + entry("the Long Road", 300))
        self.assertEqual(self.examined(), "You see: 5 apple of the Long Road, 3 kg.")
        self.world.file("/artifacts").unlink()
        self.assertEqual(self.examined(), "You see: 5 apple, 1 kg.")

    def test_a_tree_may_have_several_files(self):
        (self.folder / "arch/food").mkdir(parents=True)
        self.world.file("/archetypes").rename(self.folder / "arch/all.arc")
        self.configure("world: {archetypes: arch}")
        (self.folder / "arch/food/fruit.artifacts").write_text(entry("the Long Road", 200))
        self.assertIn("Long Road, 2 kg", self.examined())
        self.world.file("/artifacts").rename(self.folder / "arch/artifacts")
        self.assertIn("Long Road, 0.5 kg", self.examined())

    def test_a_malformed_file_is_an_error(self):
        self.world.write("/artifacts", "Allowed all\nObject Haste\n")
        result = self.firebreak("check", status=1)
        self.assertRegex(result.stdout + result.stderr, "maps/artifacts:2: .*never closed by `end`")


def definitions(name):
    """(the lines before it, its name, its keys) for each `Object` of one of Debian's files."""
    text = (DEBIAN_WORLD / name).read_text(encoding="latin-1")
    text = re.sub(r"(?ms)^msg$.*?^endmsg\n|^arch .*?^end\n|^#[^\n]*\n", "", text)
    return [(before, name, dict(line.strip().partition(" ")[::2] for line in body.splitlines()))
            for before, name, body in re.findall(r"(?ms)(.*?)^Object ([^\n]*)\n(.*?)^end$", text)]


def fits(before, *names):
    allowed = re.search("(?m)^Allowed (.*)", before)[1]
    words = [word.strip() for word in allowed.split(",")]
    if allowed.startswith("!"):
        return not any(f"!{name}" in words for name in names)
    return allowed == "all" or any(name in words for name in names)


class DebiansArtifacts(Case):
    def test_every_artifact_in_the_maps_is_known(self):
        maps = DEBIAN_WORLD / "maps"
        paths = [f"/{file.relative_to(maps)}" for file in maps.rglob("*")
                 if file.is_file() and b"\nartifact " in file.read_bytes()]
        report = json.loads(
            self.firebreak("check", "--json", "--world", DEBIAN_WORLD, *paths).stdout)
        self.assertEqual((report["maps"], report["errors"]), (10, 0))
        self.assertNotIn("unknown-artifact", json.dumps(report))

    def test_the_client_is_shown_every_entry(self):
        entries, expected, things = definitions("artifacts"), [], []
        self.assertEqual(len(entries), 347)
        bases = [(name, keys) for _, name, keys in definitions("archetypes")
                 if int(keys.get("weight", 0)) > 0 and "invisible" not in keys]
        for before, name, keys in entries:
            # A few entries allow no archetype, so the object takes the name and type that they ask.
            kind = keys.get("type", "0")
            base, own = next(((base, {}) for base, has in bases if has.get("type", "0") == kind
                              and fits(before, base, has.get("name"))), None) or (
                "apple", {"type": kind, "name": re.search("(?m)^Allowed ([^,\n]*)", before)[1]})
            has = dict(bases)[base] | own
            first = next(its for lines, its_name, its in entries if its_name == name
                         and its.get("type", "0") == kind and fits(lines, base, has.get("name")))
            percent = int(first.get("weight", 100))
            expected.append((f"{has.get('name', base)} of {name}",
                             max(1, int(has["weight"]) * percent // 100),
                             first.get("face", has["face"])))
            things.append(thing(base, len(things) // 20, **own, artifact=name, identified=1, nrof=1,
                                no_pick=0, alive=0, monster=0))

        width = len(things) // 20 + 1
        self.world.write("/town", map_text([" " * width], *things))
        server = self.serve(f"world.archetypes={DEBIAN_WORLD}", ANY_CLIENT_PORT,
                            "world.treasure=off", "world.start={map: /town, x: 0, y: 0}")
        client = GraphicalClient(server)
        self.addCleanup(client.close)
        client.tell("setup facecache 1")
        client.log_in()
        seen = []
        for x in range(width):
            client.command("east" if x else "look")
            seen += [(item.name, item.grams, client.face_names[item.face][0])
                     for item in client.lists[0]]
        self.assertCountEqual(seen, expected)
