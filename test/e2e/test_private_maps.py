"""The copies of a map that `unique` exits give to each character."""

from support.case import Case
from support.client import CLOSED
from support.waiting import eventually
from support.world import thing, way

HOME = "/~Alice/homes/flat_1 0,0"
KEPT_OUT = f"{CLOSED} That map is another player's own."


class PrivateMaps(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/town", ["@."], way("stairs", 0, 0, "homes/flat_1", unique=1))
        self.world.map("/homes/flat_1", ["@%..."], way("stairs", 0, 0, "/town", (1, 0)),
                       way("stairs", 2, 0, "attic", unique=1), way("stairs", 3, 0, "attic"),
                       way("stairs", 4, 0, "flat_1"))
        self.world.map("/homes/attic", ["@"])

    def test_each_character_has_a_copy_that_is_kept(self):
        server = self.serve()
        alice = server.player("Alice")
        self.assertEqual(alice.go("apply"), HOME)
        alice.ask("east", "get apple", "west", "drop apple", "apply")
        bob = server.player("Bob")
        self.assertEqual(bob.go("apply", "east"), "/~Bob/homes/flat_1 1,0")
        self.assertEqual(bob.underfoot()[0], "apple")
        server.stop()

        alice = self.serve().player("ALICE")
        self.assertEqual(alice.go("recall", "apply"), HOME)
        self.assertEqual(alice.underfoot()[0], "apple")

    def test_a_gate_that_was_paid_for_stays_open_when_its_square_is_edited(self):
        def publish(*additions):
            self.world.map("/homes/flat_1", ["@.."], *additions,
                           thing("pebble", type=18, no_pick=1, move_on="walk", slaying="apple",
                                 food=1, connected=1),
                           thing("gate", 1, wc=1, connected=1, activate_on_push=1))
        publish()
        alice = self.serve("game.gates=signal").operator("Alice")
        alice.ask("create apple", "apply", "drop apple")
        eventually(lambda: alice.go("east 2") == "/~Alice/homes/flat_1 2,0", "the gate to open")

        for additions in (["fog"], ["fog", "plank"]):
            publish(*(thing(archetype, 1) for archetype in additions))
            self.assertEqual(alice.go("reset", "west"), "/~Alice/homes/flat_1 1,0")
            self.assertLessEqual({"gate", *additions}, set(alice.underfoot()))
            alice.ask("east")

    def test_only_a_unique_exit_leads_to_another_copy(self):
        alice = self.serve().player("Alice")
        self.assertEqual(alice.go("apply", "east 2", "apply"), "/~Alice/homes/attic 0,0")
        self.assertEqual(alice.go("recall", "apply", "east 3", "apply"), "/homes/attic 0,0")
        self.assertEqual(alice.go("recall", "apply", "east 4", "apply"), HOME)
        self.assertEqual(alice.go("apply"), "/town 1,0")

    def test_a_unique_teleporter_leads_to_one_too(self):
        self.world.map("/town", ["@."], thing("pebble", 1, 0, type=41, speed=1, unique=1,
                                              slaying="/homes/flat_1"))
        alice = self.serve().player("Alice")
        alice.ask("east")
        eventually(lambda: alice.where() == HOME, "the teleporter to act")

    def test_a_guest_is_told_to_take_a_name(self):
        refusal, place = self.serve().player().ask("apply", "where")
        self.assertIn("take a name", refusal)
        self.assertEqual(place, "You are at /town 0,0.")

    def test_no_exit_lets_anybody_else_in(self):
        spellings = ["/~Alice/homes/flat_1", "~Alice/homes/flat_1", "//~Alice//homes/./flat_1/",
                     "/~Bob/../~Alice/homes/flat_1", "/~alice/homes/flat_1"]
        self.world.map("/town", ["@......"], way("stairs", 0, 0, "homes/flat_1", unique=1),
                       way("stairs", 6, 0, spellings[0], unique=1),
                       *(way("stairs", x, 0, path) for x, path in enumerate(spellings, 1)))
        server = self.serve()
        alice = server.player("Alice")
        self.assertEqual(alice.go("east", "apply"), HOME)
        alice.quit()
        bob = server.player("Bob")
        for spelling in spellings:
            self.assertEqual(bob.ask("east", "apply"), [KEPT_OUT], spelling)
        self.assertEqual(bob.go("east", "apply"), "/~Bob/homes/flat_1 0,0")
        self.assertEqual(server.operator().go("east", "apply"), HOME)

    def test_no_tile_link_lets_anybody_in(self):
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/town", (1, 0)),
                       tile_path_2="/~Alice/homes/flat_1")
        bob = self.serve().player("Bob")
        self.assertEqual((bob.go("east"), bob.go("apply")), ("/town 0,0", "/town 0,0"))

    def test_a_visitor_who_logs_out_there_does_not_come_back_in(self):
        server = self.serve()
        bob = server.operator("Bob")
        self.assertEqual(bob.go("goto /~Alice/homes/flat_1"), HOME)
        bob.quit()
        self.assertEqual(server.player("Bob").where(), "/town 0,0")

    def test_a_published_map_whose_path_only_looks_private_is_open_to_all(self):
        self.world.map("/~old/hall", ["@"], way("stairs", 0, 0, "porch"))
        self.world.map("/~old/porch", ["@"])
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/~old/hall"))
        self.assertEqual(self.serve().player().go("apply", "apply"), "/~old/porch 0,0")
