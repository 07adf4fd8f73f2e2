"""The benchmarks do the work that they say they do. How fast they do it is not tested."""

import json
import re

from support.case import Case
from support.program import BACKENDS, BUNDLED_WORLD, LIBRARIES, build_library, sanitizer


class Benchmarks(Case):
    def bench(self, *arguments, **options):
        output = self.firebreak("bench", *arguments, "--json", "--world", BUNDLED_WORLD,
                                **options).stdout
        self.assertFalse((self.folder / "state").exists())
        return json.loads(output)

    def test_every_benchmark_exports_the_samples_that_compare_reads(self):
        for line, sets in {
            "load /town --runs=3 --backend=calloc": 2,
            "storm --runs=1 --maps=5 --set tick=1ms": 6,
            "walk --players=2 --players=3 --seconds=1 --set tick=50ms": 2,
            "bystander --runs=2 --set tick=1ms": 2,
            "rss --tiles=2 --tours=2 --swaps=0 --release-after=1s --release-after=off": 8,
            "levels --levels=20": 1,
            "alloc --singles --quick --runs=1": 250,
            "host --maps=2 --runs=2": 2,
            "replay --players=2 --seconds=60 --sweep swap.timeout=1s,9s": 2,
        }.items():
            with self.subTest(line):
                name = line.split()[0]
                report = self.bench(*line.split(), "--backend=pool", f"--csv={name}.csv",
                                    f"--ministat={name}")
                (self.folder / f"{name}.json").write_text(json.dumps(report))
                pairs = json.loads(self.firebreak("bench", "compare", f"{name}.json", f"{name}.csv",
                                                  "--json").stdout)["comparisons"]
                columns = [[float(f"{float(each):.9g}") for each in file.read_text().split()]
                           for file in (self.folder / name).iterdir()]
                self.assertEqual((len(pairs), len(columns)), (sets, sets))
                for saved, exported in (pair["sets"] for pair in pairs):
                    self.assertIn(exported["samples"], columns)
                    self.assertEqual(exported["n"], saved["n"])
                    self.assertAlmostEqual(exported["mean"] / saved["mean"], 1)
        self.assertIn("missing/a.csv", self.firebreak("bench", "host", "--csv=missing/a.csv",
                                                      status=2).stderr)

    def test_load_has_the_samples_of_each_backend(self):
        results = self.bench("load", "/town", "--runs", 2)["results"]
        self.assertEqual([result["backend"] for result in results], [*BACKENDS, *LIBRARIES])
        for result in results:
            self.assertEqual([sample > 0 for sample in result["samples_us"]], [True, True])

    def test_load_can_take_in_the_neighbours_and_the_store(self):
        def load(*options):
            return self.bench("load", "/town", "--runs=1", "--backend=calloc", *options)["results"]

        [plain], [stored] = load(), load("--from-store", "--after-release")
        self.assertEqual(stored["objects"], plain["objects"] + 50)
        self.assertEqual([result["maps"] for result in load("--neighbours")], [5])

    def test_load_suggests_a_map(self):
        self.assertIn("did you mean `/town`?",
                      self.firebreak("bench", "load", "/twon", status=1).stderr)

    def check_storm(self, **options):
        """Ticks of 1 ms stand in for a slow machine: the run must wait for the player's map."""
        results = self.bench("storm", "--runs=1", "--set", "tick=1ms", **options)["results"]
        swaps = {result["scenario"]: result["swaps"] for result in results}
        self.assertEqual(swaps["limit off"], 0)
        self.assertGreater(swaps["limit on"], 0)
        self.assertGreater(swaps["low-water mark"], swaps["limit on"])
        self.assertGreater(swaps["timeouts"], 30)
        self.assertGreater(swaps["2020 model, limit"], 0)
        self.assertGreater(swaps["2020 model, low-water"], swaps["2020 model, limit"])
        for result in results:
            self.assertEqual(max(result["tick_pass_cpu_us"][0]), result["pass_cpu_us"][0])
            self.assertGreaterEqual(max(result["tick_cpu_us"][0]), result["pass_cpu_us"][0])

    def test_storm_swaps_only_when_a_limit_or_a_timeout_says_so(self):
        self.check_storm()

    def test_storm_waits_for_a_slow_disk(self):
        if sanitizer():
            self.skipTest("a sanitizer must be the first library")
        build_library("slow_disk.c", self.folder / "slow.so")
        self.check_storm(launcher=["env", "LD_PRELOAD=./slow.so"])

    def walk(self, least, *options):
        """Returns the result of a walk, in which each counter must pass its value in `least`. A
        walk lasts a number of ticks, however long the machine takes over them."""
        [result] = self.bench("walk", "--seconds=5", "--set", "tick=100ms", *options)["results"]
        self.assertEqual(result["ticks"], 50)
        for name, count in least.items():
            self.assertGreater(result[name], count, name)
        answers = result["answer_ms"]
        self.assertGreaterEqual(answers["count"], result["steps"])
        self.assertTrue(0 < answers["median"] <= answers["p99"] <= answers["max"])
        # If answers went unrecognised, all but each player's first command would count as late.
        self.assertLess(answers["late"], answers["count"] - result["players"])
        return result

    def test_walk_has_its_players_walk(self):
        result = self.walk({"steps": 100, "crossings": 0, "bytes_received": 100 * 800},
                           "--players=8")
        # A run of N ticks has N + 1 tick boundaries, and a player may step before the first too.
        self.assertLessEqual(result["steps"], 8 * (result["ticks"] + 2))
        self.assertGreater(result["tick_cpu_ms"]["median"], 0)

    def test_walk_refuses_more_crowds_than_it_can_hold(self):
        result = self.firebreak("bench", "walk", *["--players=1"] * 17, status=2)
        self.assertIn("`--players` can be given at most 16 times", result.stderr)

    def test_walk_says_when_it_has_too_few_files(self):
        result = self.firebreak("bench", "walk", "--players=100", "--world", BUNDLED_WORLD,
                                status=1, launcher=["prlimit", "--nofile=200"])
        self.assertRegex(result.stderr, r"100 players need 2\d\d open files, and the limit is 200")

    def test_bystander_times_round_trips_with_and_without_a_traveller(self):
        """Ten ticks of 1 ms end before the traveller sets out, so the run must wait for them."""
        results = self.bench("bystander", "--runs=1", "--set", "tick=1ms")["results"]
        self.assertEqual([each["scenario"] for each in results], ["nobody enters", "one enters"])
        for each in results:
            self.assertTrue(0 < each["median_us"][0] <= each["worst_us"][0])

    def test_walk_can_have_graphical_clients_and_monsters(self):
        result = self.walk({"steps": 20, "chasing_ticks": 100, "allocations_per_s": 0},
                           "--players=4", "--protocol=crossfire", "--monsters=3")
        self.assertAlmostEqual(result["monsters_chasing"],
                               result["chasing_ticks"] / result["ticks"], places=5)

    def test_rss_tours_and_then_loads_everything(self):
        report = self.bench("rss", "--backend=pool", "--release-after=1s", "--tiles=4", "--tours=2")
        [tour], [everything] = report["results"], report["all_maps"]
        self.assertEqual((report["tiles"], len(tour["after_each_tour_bytes"])), (4, 2))
        self.assertGreater(tour["objects"], 4 * 900)
        self.assertGreater(len(tour["timeline"]), 5)
        self.assertEqual(everything["maps"], 55)
        loaded, half, swapped, _ = everything["stages"]
        self.assertTrue(0 < half["maps"] < loaded["maps"] == swapped["maps"] == 55)
        self.assertLess(half["live_bytes"], swapped["live_bytes"])
        if not sanitizer():  # Red zones count as waste.
            self.assertLess(swapped["wasted_bytes"], 0.1 * swapped["live_bytes"])

    def test_host_does_the_same_work_on_the_free_list_and_on_each_backend(self):
        report = self.bench("host", "--maps=3", "--runs=2")
        self.assertEqual((report["map"], report["maps"], report["size"]), ("/town", 3, 664))
        self.assertEqual([result["backend"] for result in report["results"]],
                         ["free list", *BACKENDS, *LIBRARIES])
        for result in report["results"]:
            self.assertEqual(len(result["total_us"]), 2)
            run = {key: values[0] for key, values in result.items()}
            self.assertTrue(0 < run["first_load_us"] < run["loads_us"])
            self.assertEqual(0 < run["longest_end_tick_us"] < run["end_ticks_us"],
                             result["backend"] != "free list")
            parts = ("open_us", "loads_us", "swap_out_us", "end_ticks_us")
            self.assertAlmostEqual(sum(run[part] for part in parts) / run["total_us"], 1)

        ways = report["results"][0]
        for way in ("attributes", "rows"):
            self.assertTrue(0 < ways[f"build_by_{way}_us"][0] < ways[f"whole_by_{way}_us"][0])

        [control] = report["controls"]
        self.assertEqual((control["backend"], control["scenario"]), ("calloc", "no reserve"))
        for name, result in (("a", report["results"][0]), ("b", control)):
            (self.folder / name).write_text("\n".join(map(str, result["loads_us"])))
        pairs = json.loads(self.firebreak("bench", "compare", "a", "b", "--json").stdout)
        _, calloc = pairs["comparisons"][0]["sets"]
        for key in ("percent", "margin_percent"):
            self.assertAlmostEqual(report["calloc_against_free_list"]["loads"][key],
                                   calloc["difference"][key], places=3)

    def test_host_shows_which_memory_comes_back(self):
        if sanitizer():
            self.skipTest("a sanitizer has an allocator of its own, and its own use of memory")

        def returned(setting):
            report = self.bench("host", "--backend=pool", "--runs=1",
                                "--set", f"allocator.release_after={setting}")
            self.assertEqual(report["maps"], 55)
            for result in report["results"]:
                self.assertGreater(result["peak_bytes"][0] - result["start_bytes"][0],
                                   0.9 * 664 * report["objects"])
            return [round(result["returned_percent"][0] / 100) for result in report["results"]]

        self.assertEqual(returned("10s"), [0, 1])
        self.assertEqual(returned("off"), [0, 0])

    def test_host_passes_over_a_broken_map_and_prints_its_tables(self):
        world = self.folder / "few"
        world.mkdir()
        (world / "archetypes").write_text("Object rock\nend\n")
        (world / "broken").write_text("arch map\nwidth 1\nheight 1\nend\narch rock\n")
        command = ("bench", "host", "--world", world, "--runs=1", "--backend=calloc")
        self.assertIn("there is no map that loads", self.firebreak(*command, status=1).stderr)

        (world / "good").write_text("arch map\nwidth 1\nheight 1\nend\n" + "arch rock\nend\n" * 5)
        tables = self.firebreak(*command).stdout
        self.assertIn("1 maps from /good and 5 objects of 664 bytes", tables)
        for name in ("free list", "calloc"):
            self.assertRegex(tables, rf"\n{name}( +\d+\.\d+){{7}}\n")
            self.assertRegex(tables, rf"\n{name}( +\d+\.\d+){{3}} +-?\d+%\n")
        self.assertRegex(tables, r"all loads .* needs --runs 2.*\n.*2020 +\+10.9% \+/- 4.7%")
        self.assertIn("--maps", self.firebreak(*command, "--maps=0", status=2).stderr)

    def test_alloc_runs_each_workload(self):
        report = self.bench("alloc", "--backend=pool", "--runs=1", "--aligned=1000", "--quick")
        self.assertEqual({result["workload"] for result in report["results"]},
                         {"bulk", "bulk, singly", "churn", "two threads", "aligned"})
        self.assertEqual({result["setting"] for result in report["sweep"]},
                         {"flush_after", "block_size", "batch", "high"})
        self.assertEqual({result["size"] for result in report["results"]}, {48, 656, 664})
        self.assertTrue(report["singles"])

    def test_alloc_calls_each_peer_one_object_at_a_time(self):
        report = self.bench("alloc", "--singles", "--runs=2", "--quick")
        self.assertEqual(report["results"], [])
        general = ["glibc", "jemalloc", "mimalloc", "tcmalloc", "pool"]
        rows = [("pair, short tick", 32), ("pair, long tick", 1000), ("fill then free", 30000),
                ("churn, short tick", 32), ("churn, long tick", 1000)]
        self.assertEqual(
            [(result["size"], result["workload"], result["objects_per_tick"], result["backend"])
             for result in report["singles"]],
            [(size, *row, name) for size in (48, 664) for row in rows
             for name in (*general, "free list", "slab")])
        self.assertEqual([result["backend"] for result in report["sizes"]], 36 * general)
        sizes = [result["size"] for result in report["sizes"]]
        self.assertEqual((min(sizes), max(sizes)), (16, 2**20))
        for result in report["singles"] + report["sizes"]:
            self.assertEqual([cost > 0 for cost in result["ns_per_object"]], [True, True])
        self.assertEqual([result["backend"] for result in report["footprints"]], ["pool", "slab"])
        for result in report["footprints"]:
            self.assertGreater(result["rss_growth_bytes"], 0.9 * 664 * result["objects"])

        saved = self.folder / "singles.json"
        saved.write_text(json.dumps(report))
        self.assertIn("slab, fill then free, 30000 objects of 664 bytes",
                      self.firebreak("bench", "compare", saved, saved).stdout)

    def test_alloc_prints_a_row_of_costs_and_ratios_for_each_workload(self):
        table = self.firebreak("bench", "alloc", "--singles", "--runs=1", "--quick").stdout
        rows = re.findall(r"^\D+ (?:48|664)((?: +\d+\.\d+){9})$", table, re.MULTILINE)
        self.assertEqual(len(rows), 10)
        for row in rows:
            *peers, pool, free_list, slab, peer_ratio, slab_ratio = map(float, row.split())
            for ratio, above, below in ((peer_ratio, min(peers), pool),
                                        (slab_ratio, slab, free_list)):
                # The costs are rounded to tenths, and the ratios to hundredths.
                self.assertGreaterEqual(ratio + 0.005, (above - 0.05) / (below + 0.05))
                self.assertLessEqual(ratio - 0.005, (above + 0.05) / (below - 0.05))
