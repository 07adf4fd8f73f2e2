"""When maps leave memory, and that they come back as they were left."""

import time

from support.case import Case
from support.world import field, thing, way

# Long enough for anything that was going to swap to have done so.
A_WHILE = 40


class TimeoutOnPool(Case):
    backend = "pool"

    def test_a_map_leaves_after_the_timeout_and_returns_exactly(self):
        sack = {"name": "old sack", "motto": "custom", "msg": "Two\n\nlines.",
                "holding": [thing("coin", nrof=7), thing("gizmo", hp=3), thing("apple")]}
        self.world.map("/cellar", ["@DG."], thing("sack", **sack), thing("key"), thing("pebble"))
        self.world.map("/expected", ["@..."], thing("pebble"), thing("gate", 2, move_block=0),
                       thing("key", 3), thing("sack", 3, **sack), enter_x=0)
        server = self.serve(f"allocator.backend={self.backend}", "swap.timeout=200ms",
                            "log.level=debug")
        operator = server.operator()
        operator.ask("goto /cellar", "get key", "get sack", "east 3", "drop all")
        as_left = operator.ask("look", "examine sack")

        left_at = time.monotonic()
        operator.ask("goto /town")
        server.await_log("swapped out /cellar: timeout")
        self.assertGreater(time.monotonic() - left_at, 0.19)
        self.assertEqual(operator.resident_maps(), ["/town"])
        self.assertEqual(self.stored("/cellar"), self.firebreak("cat", "/expected").stdout)

        self.assertEqual(operator.ask("goto /cellar 3 0", "look", "examine sack"), as_left)
        status = operator.status()
        self.assertEqual((status["backend"], status["swaps_forced"]), (self.backend, 0))

    def test_the_tightest_limits_lose_nothing(self):
        tiles = 4
        for n in range(tiles):
            self.world.map(f"/ring{n}", field(14, 1), thing("pebble", name=f"stone {n}"),
                           tile_path_2=f"ring{(n + 1) % tiles}",
                           tile_path_4=f"ring{(n - 1) % tiles}")
        operator = self.serve(f"allocator.backend={self.backend}", "world.start.map=/ring0",
                              "swap.max_objects=1", "swap.timeout=5ms").operator()
        for n in range(tiles):
            operator.ask(f"get stone {n}", "east 14", "drop all")
        for n in range(tiles):
            self.assertEqual(operator.underfoot(), [f"stone {(n - 1) % tiles}", "floor"])
            operator.ask("east 14")
        self.assertGreater(operator.status()["swaps_forced"], 0)


class TimeoutOnCalloc(TimeoutOnPool):
    backend = "calloc"


class TimeoutOnJemalloc(TimeoutOnPool):
    backend = "jemalloc"


class InUse(Case):
    def test_a_map_in_view_stays_until_it_is_out_of_sight(self):
        self.world.map("/town", ["." * 29 + "@"], tile_path_2="/east")
        self.world.map("/east", field(5, 1), tile_path_4="/town")
        operator = self.serve("swap.timeout=5ms").operator()
        operator.ask("look")
        operator.await_count("ticks", A_WHILE)
        self.assertEqual(operator.resident_maps(), ["/east", "/town"])
        operator.ask("west 29")
        operator.await_maps("/town")

    def test_a_map_leaves_when_its_last_player_is_cut_off(self):
        self.world.map("/cellar", ["@"])
        server = self.serve("swap.timeout=5ms")
        watcher, lingerer = server.operator(), server.operator()
        lingerer.ask("goto /cellar")
        lingerer.close()
        watcher.await_maps("/town")
        self.assertEqual(watcher.status()["swaps_timeout"], 1)


class Limits(Case):
    """Four maps of 100 objects each are visited in turn, by one player who counts as one more."""

    def setUp(self):
        super().setUp()
        for path in ("/town", "/c", "/b", "/a"):
            self.world.map(path, field(10, 10))

    def tour(self, *settings):
        self.server = self.serve("swap.timeout=off", *settings)
        self.operator = self.server.operator()
        self.operator.ask("goto /c", "goto /b", "goto /a")

    def check_settles_at(self, paths, forced):
        self.operator.await_maps(*paths)
        self.operator.await_count("ticks", A_WHILE)
        status = self.operator.status()
        self.assertEqual((status["maps_resident"], status["swaps_forced"], status["swaps_timeout"]),
                         (len(paths), forced, 0))

    def test_without_one_every_map_stays(self):
        self.tour()
        self.check_settles_at(["/town", "/c", "/b", "/a"], forced=0)

    def test_reaching_max_objects_is_not_exceeding_it(self):
        self.tour("swap.max_objects=401")
        self.check_settles_at(["/town", "/c", "/b", "/a"], forced=0)

    def test_past_max_objects_the_longest_idle_map_goes(self):
        self.tour("swap.max_objects=400", "log.level=debug")
        self.check_settles_at(["/c", "/b", "/a"], forced=1)
        self.server.await_log("swapped out /town: over a limit")

    def test_with_a_low_mark_more_go(self):
        self.tour("swap.max_objects=400", "swap.max_objects_low=250")
        self.check_settles_at(["/b", "/a"], forced=2)

    def test_max_memory_limits_bytes_in_the_same_way(self):
        self.tour()
        all_four = self.operator.status()["map_bytes"]
        self.server.stop()
        self.tour(f"swap.max_memory={all_four * 5 // 8}")
        self.check_settles_at(["/b", "/a"], forced=2)

    def test_maps_in_use_stay_over_a_limit_and_the_log_says_so_once(self):
        for limit in ("swap.max_objects=1", "swap.max_memory=1"):
            with self.subTest(limit):
                server = self.serve(limit)
                operator = server.operator()
                operator.ask("east 9", "south 9")
                operator.await_count("ticks", A_WHILE)
                status = operator.status()
                self.assertEqual((status["loads"], status["swaps_forced"]), (1, 0))
                server.stop()
                self.assertEqual(len(server.logged("the maps in use alone exceed")), 1)


class Prefetch(Case):
    def counters(self, operator):
        status = operator.status()
        return {name: status[f"prefetch_{name}"] for name in ("hits", "misses", "wasted")}

    def test_a_tile_is_loaded_before_it_comes_into_view(self):
        self.world.map("/town", field(40, 1), tile_path_2="/east")
        self.world.map("/east", field(40, 1), tile_path_4="/town")
        operator = self.serve().operator()
        self.assertEqual(operator.resident_maps(), ["/town"])
        operator.ask("east 25")
        operator.await_maps("/east", "/town")

        self.assertEqual(operator.go("east 15"), "/east 0,0")
        status = operator.status()
        self.assertEqual((status["crossings"], status["crossings_delayed"]), (1, 0))
        # The one miss is the start map.
        self.assertEqual(self.counters(operator), {"hits": 1, "misses": 1, "wasted": 0})

    def test_an_exit_that_is_neared_but_not_taken_is_a_wasted_load(self):
        self.world.map("/town", field(9, 1), way("stairs", 8, 0, "/cellar"))
        self.world.map("/cellar", ["@"])
        operator = self.serve("swap.timeout=5ms").operator()
        operator.ask("east 6")
        operator.await_status(swaps_timeout=1)
        self.assertEqual(self.counters(operator), {"hits": 0, "misses": 1, "wasted": 1})
