"""`memory`, `maps` and `lag`: what an operator can learn of a running server."""

import re

from support.case import Case
from support.program import sanitizer
from support.waiting import eventually
from support.world import field


def row(lines, first):
    """The words of the first line that begins with the word `first`."""
    return next(line.split() for line in lines if line.split()[:1] == [first])


class Memory(Case):
    def test_each_size_class_has_its_count_and_its_cache_figures(self):
        operator = self.serve().operator()
        before = int(row(operator.ask("memory"), "48")[1])
        operator.ask("create pebble 5000")
        lines = operator.ask("memory")
        _, live, allocated, blocks, hit_rate, refills, _ = row(lines, "48")
        self.assertEqual(int(live), before + 5000)
        self.assertGreaterEqual(int(allocated), int(live))

        # Under ASan the red zones move the pool's own blocks up a class.
        if sanitizer() != "asan":
            self.assertGreaterEqual(int(blocks) * 16384, 5000 * 48)
            self.assertGreater(int(refills), 0)
            self.assertGreater(float(hit_rate.rstrip("%")), 50)

    def test_the_peak_outlasts_what_made_it(self):
        self.world.map("/large", field(100, 100))
        operator = self.serve().operator()
        operator.ask("goto /large", "goto /town", "swap /large")
        eventually(lambda: int(row(operator.ask("memory"), "pool")[3]) < 100, "the map to be freed")
        heap = " ".join(row(operator.ask("memory"), "pool"))
        live, peak = map(int, re.search(r"(\d+) KiB (\d+) KiB [\d.]+ MiB [\d.]+%$", heap).groups())
        self.assertLess(live, 10)
        self.assertGreaterEqual(peak * 1024, 100 * 100 * 48)

    def test_jemalloc_tells_of_its_bins_and_purges(self):
        operator = self.serve("allocator.backend=jemalloc", "allocator.release_after=0").operator()
        operator.ask("create pebble 5000")
        lines = operator.ask("memory")
        bins = lines[next(i for i, line in enumerate(lines) if "jemalloc bin" in line) + 1:-1]
        self.assertGreaterEqual(max(int(line.split()[1]) for line in bins), 5000)
        eventually(lambda: re.match(r" *[1-9]\d* purges", operator.ask("memory")[-1]), "a purge")


class Maps(Case):
    def test_they_can_be_sorted(self):
        self.world.map("/wide", field(9, 9))
        self.world.map("/attic", field(2, 2))
        operator = self.serve().operator()
        operator.ask("goto /wide", "north", "goto /attic")

        def order(words):
            return [line.split()[0] for line in operator.ask(f"maps {words}") if line[0] == "/"]

        self.assertEqual(order(""), ["/attic", "/town", "/wide"])
        self.assertEqual(order("objects"), ["/wide", "/town", "/attic"])
        self.assertEqual(order("sort by bytes"), ["/wide", "/town", "/attic"])
        self.assertEqual(order("swap")[-1], "/attic")
        self.assertEqual(order("state")[0], "/attic")
        self.assertIn("Sort by map, state", operator.ask("maps colour")[0])


class Lag(Case):
    def test_a_slow_tick_names_its_phase_and_its_map(self):
        # Any tick that does real work is slow when a tick is this short.
        operator = self.serve("tick=1ms", "swap.checkpoint=1h").operator()
        lines = []
        for _ in range(5):
            operator.ask("create pebble 20000")
            operator.await_count("ticks", 1)  # A tick is judged when the next one begins.
            lines += operator.ask("lag")
        self.assertRegex("\n".join(lines), r"(?m)commands .* /town$")
        self.assertRegex(operator.ask("lag")[0], r"p50 [\d.]+ ms, p90 .* p99 .* max [\d.]+ ms")
