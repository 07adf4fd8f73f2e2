"""Routes through Crossfire's mechanisms, under its own rule for gates. All but the guild's were
also walked on its own server. Monsters are off, so that none stands in the way."""

from pathlib import Path

from support.case import Case
from support.program import DEBIAN_WORLD
from support.waiting import eventually
from support.world import thing

APARTMENT = "/~Ann/scorn/apartment/apartments"
BEGINNERS = "/scorn/misc/beginners"
GATEHOUSE = "/scorn/misc/gatehouse"
GUILD = "/scorn/guilds/mailed_fist/mainfloor"
BASEMENT = "/scorn/houses/alfalfa_basement"
TEMPLE = "/scorn/temples/mostrai2"
WELL = "/santo_dominion/magara/well/top"


class Routes(Case):
    def start(self, place, *settings, name="guest"):
        server = self.serve("game.gates=signal", "game.monsters=off",
                            *(settings or [f"world.path={DEBIAN_WORLD}"]))
        self.player = server.operator(name)
        self.player.ask("get card")
        self.assertEqual(self.player.go(f"goto {place.replace(',', ' ')}"), place)
        return self.player

    def start_with_card(self, place, slaying):
        """The world is that one map, and a /town where the card lies."""
        path = place.split()[0]
        self.world.write(path, (Path(DEBIAN_WORLD) / "maps" / path.lstrip("/")).read_bytes())
        self.world.map("/town", [" "], thing("card", slaying=slaying))
        return self.start(place, f"world.archetypes={DEBIAN_WORLD}/archetypes")

    def insist(self, step, goal):
        """Repeats a step until a gate has opened, or a boulder or a wall has given way."""
        eventually(lambda: self.player.go(step) == goal, f"a step {step} to {goal}")

    def wait(self, ticks):
        self.player.await_count("ticks", ticks)

    def test_a_guild_gets_the_portal_that_it_pays_for_and_keeps_it(self):
        player = self.start(f"{GUILD} 10,16")
        player.ask("create platinacoin 5000", "drop platinum")
        for _ in range(2):
            self.assertEqual(player.go(f"goto {GUILD} 8 19", "apply"), "/world/world_105_115 5,38")
            player.ask(f"reset {GUILD}")

    def test_a_lever_opens_a_gate(self):
        player = self.start(f"{BEGINNERS} 14,28")
        self.assertEqual(player.go("east 4", "northeast"), f"{BEGINNERS} 18,28")
        player.ask("apply")
        self.wait(25)
        self.assertEqual(player.go("northeast", "east"), f"{BEGINNERS} 20,27")

    def test_a_boulder_on_a_plate_opens_a_gate(self):
        player = self.start(f"{BEGINNERS} 9,8")
        self.assertEqual(player.go("east"), f"{BEGINNERS} 9,8")
        player.ask(f"goto {BEGINNERS} 6 9")
        self.insist("northwest", f"{BEGINNERS} 5,8")
        player.ask("north")
        for x in (4, 3, 2):
            self.insist("west", f"{BEGINNERS} {x},7")
        self.assertIn("boulder", "\n".join(player.ask("lookat -1 0")))
        self.wait(25)
        self.assertEqual(player.go("east 7", "southeast", "east"), f"{BEGINNERS} 11,8")

    def test_a_wall_gives_way(self):
        player = self.start(f"{BEGINNERS} 18,2")
        self.assertEqual(player.go("east"), f"{BEGINNERS} 18,2")
        self.insist("east", f"{BEGINNERS} 19,2")

    def test_a_trigger_has_a_boulder_shoved_onto_a_button(self):
        player = self.start(f"{GATEHOUSE} 17,5")
        self.assertEqual(player.go("southeast", "east 9"), f"{GATEHOUSE} 18,6")

        # The gate shuts again, so the wait is made of steps, which the server counts in ticks.
        pacing = ["south", "north"] * 30
        self.assertEqual(player.go("northwest", "apply", *pacing, "southeast", "east 9"),
                         "/world/world_105_115 23,37")

    def test_a_sending_checker_has_the_gate_opened_for_a_pass(self):
        player = self.start_with_card(f"{GATEHOUSE} 1,7", "gate_pass")
        player.ask("east")
        self.insist("east", f"{GATEHOUSE} 3,7")
        self.assertEqual(player.go("east"), f"{GATEHOUSE} 4,7")

    def test_a_blocking_checker_admits_a_pass(self):
        player = self.start_with_card(f"{BASEMENT} 13,13", "alfalfastashaccess")
        self.assertEqual(player.go("southeast"), f"{BASEMENT} 14,14")

    def test_a_sending_checker_ignores_a_player_with_no_pass(self):
        player = self.start(f"{GATEHOUSE} 1,7")
        player.ask("east")
        self.wait(60)
        self.assertEqual(player.go("east 2"), f"{GATEHOUSE} 2,7")

    def test_a_blocking_checker_stops_a_player_with_no_pass(self):
        self.assertEqual(self.start(f"{BASEMENT} 13,13").go("southeast"), f"{BASEMENT} 13,13")

    def test_a_pit(self):
        player = self.start("/brest/brittany/jessy.3 20,1")
        self.assertEqual(player.go("west"), "/brest/brittany/jessy.3 1,1")

    def test_movers(self):
        player = self.start(f"{WELL} 21,8")
        player.ask("south")
        eventually(lambda: player.where() == f"{WELL} 21,11", "the movers")

    def enter_apartment(self):
        player = self.start("/world/world_105_115 5,37", name="Ann")
        player.ask("create platinacoin 200")
        self.assertEqual(player.go("north 3", "west 4", "apply"), f"{APARTMENT} 1,2")
        return player

    def test_the_apartments_altar_opens_its_gate(self):
        player = self.enter_apartment()
        player.ask("south", "drop platinum")
        self.wait(25)
        self.assertNotIn("platinum", "\n".join(player.underfoot() + player.inventory()))
        self.assertEqual(player.go("south 2"), f"{APARTMENT} 1,5")

    def test_the_apartment_stays_shut_unpaid(self):
        player = self.enter_apartment()
        player.ask("south")
        self.wait(25)
        self.assertEqual(player.go("south 2"), f"{APARTMENT} 1,3")

    def test_a_random_dungeon(self):
        player = self.start(f"{TEMPLE} 5,2")
        level = player.go("apply")
        self.assertRegex(level, r"^/random/mostrai\d{4} ")
        self.assertEqual([player.go("apply"), player.go("apply")], [f"{TEMPLE} 5,2", level])
