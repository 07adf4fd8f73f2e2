"""Nobody is ever trapped."""

from support.case import Case
from support.world import way


class Recall(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/vault"))
        self.world.map("/vault", ["@kL%"])

    def log_in(self, server):
        alice = server.connect()
        return alice, [line for line in alice.log_in("Alice") if "reset" in line]

    def test_it_takes_a_guest_to_the_start_with_everything(self):
        guest = self.serve().player()
        self.assertEqual(guest.go("apply", "east", "get key", "recall"), "/town 0,0")
        self.assertEqual(guest.inventory(), ["key"])

    def test_one_whose_map_was_reset_keeps_their_place_and_is_told_once(self):
        server = self.serve()
        alice = server.player("Alice")
        alice.ask("apply", "east", "get key", "east 2", "get apple")
        alice.quit()
        server.operator().ask("reset /vault")
        server.kill()

        server = self.serve()
        alice, news = self.log_in(server)
        self.assertRegex("\n".join(news), r"\AThis map was reset while you were away.*`recall`")
        self.assertEqual((alice.go("west"), alice.inventory()), ("/vault 3,0", ["apple"]))
        alice.quit()
        server.stop()
        self.assertEqual(self.log_in(self.serve())[1], [])

    def test_one_whose_map_was_only_swapped_out_is_told_nothing(self):
        server = self.serve()
        alice = server.player("Alice")
        alice.ask("apply", "east", "get key")
        alice.quit()
        server.operator().ask("swap /vault")
        self.assertEqual(self.log_in(server)[1], [])

    def test_one_is_told_even_if_the_map_was_untouched_and_had_swapped_out(self):
        self.world.map("/vault", ["@."], reset_timeout=1)
        server = self.serve("swap.timeout=10ms")
        alice = server.player("Alice")
        alice.ask("apply")
        alice.quit()
        server.await_log("info reset /vault")
        self.assertRegex("\n".join(self.log_in(server)[1]), "This map was reset")
