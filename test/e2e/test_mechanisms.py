"""Mechanisms as clients see them, and across a kill. test/unit/signals.c has their rules."""

from support.case import Case
from support.graphical import GraphicalClient
from support.waiting import eventually
from support.world import thing

WIRED = "connected 1\nno_pick 1\nactivate_on_push 1\nactivate_on_release 1\n"
FRAMES = [f"bars.{frame}" for frame in range(100)]


class Mechanisms(Case):
    def setUp(self):
        super().setUp()
        self.world.write("/archetypes", self.world.file("/archetypes").read_text() + (
            f"Object lever\ntype 93\n{WIRED}end\n"
            f"Object trigger\ntype 27\nexp 100\n{WIRED}end\n"
            f"Object button\ntype 92\nweight 1\nmove_on walk\nmove_off walk\n{WIRED}end\n"
            f"Object plain_gate\ntype 91\nmove_block all\n{WIRED}end\n"
            f"Object bars\ntype 91\nmove_block all\nanimation bars\nface bars.7\nwc 7\n"
            f"{WIRED}end\n"))
        self.animate(8)

    def animate(self, count):
        self.world.write("/animations", "\n".join(["anim bars", *FRAMES[:count], "mina\n"]))

    def graphical(self, *settings):
        client = GraphicalClient(self.serve("listen.crossfire=127.0.0.1:0", *settings))
        self.addCleanup(client.close)
        client.tell("setup facecache 1")
        client.log_in()
        client.command("look")
        return client

    def face(self, client, dx):
        return client.face_names[client.faces(dx, 0)[1]][0]

    def await_stored(self, text):
        eventually(lambda: text in self.stored("/town"), f"{text!r} to be stored")

    def test_a_graphical_client_is_sent_the_frames(self):
        self.world.map("/town", ["@."], thing("lever", colour="red"), thing("bars", 1))
        client = self.graphical("game.gates=signal")
        self.assertEqual([self.face(client, 0), self.face(client, 1)], ["lever", "bars.7"])
        client.command("apply")
        client.until(lambda: self.face(client, 1) == "bars.0")
        self.assertEqual(self.face(client, 0), "pulled_lever.203")

    def test_a_gate_with_no_frames_is_drawn_open_once_it_is_walked_into(self):
        self.world.map("/town", ["@G."])
        client = self.graphical()
        self.assertEqual(self.face(client, 1), "gate")
        client.command("east 2")
        self.assertEqual(self.face(client, -1), "open_gate.80")

    def test_a_terminal_shows_each_state(self):
        self.world.map("/town", ["@...."], thing("lever", 1), thing("button", 3),
                       thing("plain_gate", 4))
        player = self.serve().player()
        self.assertEqual(player.picture(), ["@\\.=|"])
        player.ask("east", "apply", "west")
        eventually(lambda: player.picture() == ["@_._'"], "the gate to be drawn open")

    def test_a_gate_in_motion_goes_on_after_a_kill(self):
        self.animate(100)
        self.world.map("/town", ["@."], thing("lever"), thing("bars", 1, wc=99))

        # At this tick the gate would take a minute to open.
        server = self.serve("game.gates=signal", "tick=200ms", "swap.checkpoint=0s")
        server.player().ask("apply")
        self.await_stored("speed 0.5")
        server.kill()
        self.assertIn("speed 0.5", self.stored("/town"))

        player = self.serve("game.gates=signal", "tick=1ms").player()
        self.await_stored("face bars.0\n")
        self.assertEqual(player.go("east"), "/town 1,0")

    def test_a_sprung_trigger_releases_after_a_kill(self):
        self.world.map("/town", ["@."], thing("trigger", exp=400), thing("lever", 1))
        server = self.serve("tick=200ms", "swap.checkpoint=0s")
        server.player().ask("apply")
        self.await_stored("ticks_left")
        server.kill()
        self.assertEqual(self.stored("/town").count("value 1"), 2)

        self.serve("tick=1ms").player()
        eventually(lambda: self.stored("/town").count("value 0") == 2, "the release")

    def test_a_button_comes_up_after_a_kill_took_its_player(self):
        self.world.map("/town", ["@.."], thing("button", 1), thing("plain_gate", 2))
        server = self.serve("game.gates=signal")
        server.player().ask("east")
        self.await_stored("move_block 0")
        server.kill()

        self.serve("game.gates=signal").player()
        self.await_stored("move_block 31")


class SentAndThenEdited(Case):
    """What a teleporter has sent exists once after the map's file changes, and where it landed."""

    def count_after_edits(self, plan, cargo, name, **header):
        self.world.write("/archetypes", self.world.file("/archetypes").read_text() + (
            f"Object lever\ntype 93\n{WIRED}end\nObject sender\ntype 41\n{WIRED}end\n"))
        self.world.map("/hall", [plan], thing("lever"), thing("sender", 1, hp=2), cargo, **header)
        operator = self.serve().operator()
        operator.ask("goto /hall 0 0", "apply", "goto /town")
        for edit in ("# a comment\n", thing("sign", 2), "# another\n"):
            self.world.write("/hall", self.world.file("/hall").read_text() + edit)
            operator.ask("swap /hall")
            operator.await_maps("/town")
            dumps = [operator.ask(f"goto /hall {x} 0", "dump", "goto /town") for x in range(3)]
            yield [sum(line.strip() == f"arch {name}" for line in dump) for dump in dumps]

    def test_a_unique_thing(self):
        cargoes = {"pebble": thing("pebble", 1, unique=1), "stairs": thing("stairs", 1, unique=1),
                   "apple": thing("sack", 1, holding=[thing("apple", unique=1)])}
        for plan, header in (("...", {}), (".._", {}), ("._.", {}), ("...", {"unique": 1})):
            for name, cargo in cargoes.items():
                with self.subTest(plan=plan, header=header, name=name):
                    self.setUp()
                    counts = self.count_after_edits(plan, cargo, name, **header)
                    self.assertEqual(list(counts), [[0, 0, 1]] * 3)

    def test_a_fixture_that_landed_where_things_last(self):
        for plan, header in ((".._", {}), ("...", {"unique": 1})):
            with self.subTest(plan=plan, header=header):
                self.setUp()
                counts = self.count_after_edits(plan, thing("stairs", 1), "stairs", **header)
                self.assertEqual([each[2] for each in counts], [1] * 3)
