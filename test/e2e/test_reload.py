"""Changing the config of a running server."""

import re
import signal

from support.case import ANY_PORT, Case
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import field


class Reload(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/cellar", ["@%"])
        self.configure("swap: {timeout: off}\n")
        self.server = self.serve()
        self.operator = self.server.operator()

    def reload(self, contents):
        self.configure(contents)
        report, = self.operator.ask("reload")
        return report

    def heaps(self):
        lines = self.operator.ask("memory")
        rows = [re.match(r"(\w+) +(in use|draining) ", line) for line in lines]
        return [" ".join(row.groups()) for row in rows if row]

    def test_sighup_applies_a_new_timeout_to_maps_that_are_already_idle(self):
        self.operator.ask("goto /cellar")
        self.configure("swap: {timeout: 5ms}\n")
        self.server.process.send_signal(signal.SIGHUP)
        self.server.await_log("info reloaded; changed: swap.timeout$")
        self.operator.await_status(maps_resident=1, swaps_timeout=1)

    def test_a_shorter_tick_does_not_wait_for_the_long_one_to_end(self):
        self.server.stop()
        self.configure("tick: 1m\n")
        self.operator = self.start_server("--set", ANY_PORT).operator()
        self.reload("tick: 5ms\n")
        self.assertEqual(self.operator.go("east 3"), "/town 3,0")

    def test_a_new_limit_on_objects_applies_at_once(self):
        self.operator.ask("goto /cellar")
        self.assertEqual(self.reload("swap: {timeout: off, max_objects: 10}\n"),
                         "reloaded; changed: swap.max_objects")
        self.operator.await_status(maps_resident=1, swaps_forced=1)

    def test_a_lower_limit_on_connections_turns_away_only_newcomers(self):
        other = self.server.player("Ada")
        self.reload("limits: {connections: 1}\n")
        self.assertRegex(self.server.connect().last_words()[0], "^The server is full")
        self.assertEqual(other.ask("who")[0], "2 players:")

    def test_a_shorter_login_timeout_is_not_held_up_by_an_earlier_stranger(self):
        self.reload("limits: {login_timeout: 1h}\n")
        self.server.connect().expect("Name: ")
        self.reload("limits: {login_timeout: 50ms}\n")
        self.assertEqual(self.server.connect().last_words()[-1], "You took too long to log in.")

    def test_a_new_start_applies_to_the_next_player(self):
        self.reload("world: {start: {map: /cellar, x: 1}}\n")
        self.assertEqual(self.server.player().where(), "/cellar 1,0")

    def test_the_backend_changes_with_nobody_disconnected(self):
        self.world.map("/yard", field(2, 1))
        other = self.server.operator()
        old = "pool"
        for new, path in (("jemalloc", "/yard"), ("calloc", "/town"), ("pool", "/yard")):
            self.assertIn("allocator.backend", self.reload(
                f"allocator: {{backend: {new}}}\nswap: {{timeout: 5ms}}\n"))
            self.assertEqual(self.heaps(), [f"{new} in use", f"{old} draining"])

            # The map underfoot is all that is left in the old heap.
            self.assertEqual([self.operator.go(f"goto {path}"), other.go(f"goto {path}")],
                             [f"{path} 0,0", f"{path} 1,0"])
            self.server.await_log(f"destroyed the old {old} heap")
            self.assertEqual(self.heaps(), [f"{new} in use"])
            old = new

    def test_an_old_heap_lasts_as_long_as_something_carried_out_of_it(self):
        self.operator.ask("goto /cellar 1 0", "get apple", "goto /town", "swap /cellar")
        self.reload("allocator: {backend: calloc}\n")
        self.operator.ask("goto /cellar", "swap /town")
        self.operator.await_count("ticks", 20)
        self.assertEqual(self.heaps(), ["calloc in use", "pool draining"])

        self.operator.ask("drop apple", "goto /town", "swap /cellar")
        self.operator.await_status(heaps=1)
        self.operator.ask("goto /cellar")
        self.assertEqual(self.operator.underfoot(), ["apple", "floor"])

    def test_what_jemalloc_holds_counts_once_however_many_heaps_drain(self):
        self.server.stop()
        self.configure("allocator: {backend: jemalloc}\nswap: {timeout: off}\n")
        server = self.serve(ANY_HTTP_PORT)
        self.operator, web = server.operator(), Web(server)
        for reserve in range(1, 9):
            self.operator.ask("create apple")
            self.reload(f"allocator: {{backend: jemalloc, reserve: {reserve}KiB}}\n"
                        "swap: {timeout: off}\n")
        rows = [line.split() for line in self.operator.ask("memory") if line.startswith("jemalloc")]
        self.assertEqual([row[-2] for row in rows[1:]], ["shared"] * 8)
        self.assertEqual(rows[0][-2], "MiB")
        held = float(rows[0][-3]) * 2**20

        def samples():
            return web.json("/live.json")["history"]

        # A sample may repeat the heap figures of the one before it.
        taken = len(samples())
        eventually(lambda: len(samples()) >= taken + 2, "a sample of the heaps")
        self.assertLess(samples()[-1]["held_bytes"], 3 * held)

    def test_a_bad_file_changes_nothing_and_says_why(self):
        for mistake, cause in (("tikc: 1s", "tikc: unknown key"),
                               ("world: {start: {map: /absent}}", "world.start.map: there is no")):
            self.assertIn(f"reload failed, and nothing has changed: firebreak.yaml:2: {cause}",
                          self.reload(f"allocator: {{backend: calloc}}\n{mistake}\n"))
        self.server.await_log("error reload failed", count=2)
        self.assertEqual(self.heaps(), ["pool in use"])
        self.assertEqual(self.reload("swap: {timeout: off}\n"), "reloaded; nothing has changed")

    def test_keys_that_need_a_restart_are_named_and_the_rest_applied(self):
        contents = "world: {path: elsewhere}\nstate: other\nswap: {timeout: 9s}\n"
        self.assertEqual(self.reload(contents),
                         "reloaded; changed: swap.timeout; needs a restart: world.path, state")
        self.assertEqual(self.reload(contents),
                         "reloaded; nothing has changed; needs a restart: world.path, state")
        self.assertEqual(self.operator.go("goto /cellar"), "/cellar 0,0")
