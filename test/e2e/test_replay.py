"""Recording what players need, replaying it under other policies, and the timeline."""

import json
import os
import re
import time

from support.case import BRISK, Case
from support.program import BUNDLED_WORLD
from support.server import set_options
from support.waiting import eventually
from support.world import field, thing, way

# /inn is idle for 30 s and then for 300 s, and /hall for 100 s.
DAY = """0 hold /town
0 hold /inn
10 release /inn
20 hold /hall
30 release /hall
40 hold /inn
50 release /inn
129 prefetch /hall
130 hold /hall
140 release /hall
350 hold /inn
400 release /inn
"""

LOG = """[DD] mapfile_load on /town took 796 us
27/01/03 23:59:00 [II] Initialization complete. Waiting for connections.
27/01/03 23:59:00 [DD] load_objects: while loop took 683, body took 1
27/01/03 23:59:00 [DD] mapfile_load on /town took 838 us
27/01/03 23:59:00 [DD] mapfile_load on /styles/floorstyles/outdoor took 99 us
27/01/03 23:59:10 [DD] mapfile_load on /inn took 985 us
27/01/04 00:01:10 [DD] save_objects on /inn took 492 us (923 objects = 0.5 us each)
27/01/04 00:01:10 [DD] save_map on /inn took 3064 us
27/01/04 00:02:00 [DD] mapfile_load on /homes/flat_1 took 372 us
27/01/04 00:04:00 [DD] save_map on ~Bob/_homes_flat_1 took 1366 us
27/01/04 00:04:30 [DD] Resetting map ~Bob/_homes_flat_1.
27/01/04 00:09:00 [DD] save_map on /inn took 2596 us
"""


class Replay(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/inn", field(20, 20))
        self.world.map("/hall", field(40, 40))

    def run_on(self, trace, *options, status=0):
        (self.folder / "day").write_bytes(trace if isinstance(trace, bytes) else trace.encode())
        return self.firebreak("bench", "replay", "day", *options, status=status)

    def replay(self, trace, *options):
        return json.loads(self.run_on(trace, "--json", *options).stdout)

    def size(self, path):
        return self.replay(f"0 hold {path}")["results"][0]["peak_bytes"]


class Figures(Replay):
    def test_each_timeout_has_the_loads_and_the_memory_that_it_must(self):
        town, inn, hall = map(self.size, ("/town", "/inn", "/hall"))
        report = self.replay(DAY, "--sweep", "swap.timeout=1s,60s,200s,off")
        results = report["results"]
        self.assertEqual([each["settings"] for each in results],
                         [{"swap.timeout": each} for each in ("1s", "60s", "200s", "off")])
        self.assertEqual([(each["loads"], each["waited_loads"]) for each in results],
                         [(6, 5), (5, 4), (4, 4), (3, 3)])
        self.assertEqual([each["peak_bytes"] for each in results],
                         [town + hall] + [town + inn + hall] * 3)
        for result, (inn_s, hall_s) in zip(results, ((72, 23), (160, 141), (300, 320), (400, 380))):
            # Each stay is rounded up to whole ticks.
            least = town + (inn * inn_s + hall * hall_s) / 400
            self.assertAlmostEqual(result["mean_bytes"] / least, 1.005, delta=0.01)
            self.assertGreater(result["rss_bytes"], result["peak_bytes"])
            self.assertGreater(result["cpu_us"][0], 0)
            self.assertLessEqual(result["foresight_loads"], result["loads"])

        # Crossfire prefetches nothing. Foresight keeps a map across the cheapest gaps first.
        self.assertEqual([report["crossfire"][key] for key in ("loads", "waited_loads")], [5, 5])
        held = 400 * town + 70 * inn + 20 * hall
        gaps = sorted([30 * inn, 300 * inn, 100 * hall])
        self.assertEqual([point["loads"] for point in report["foresight"]], [6, 5, 4, 3])
        for saved, point in enumerate(report["foresight"]):
            self.assertAlmostEqual(point["mean_bytes"], (held + sum(gaps[:saved])) / 400, delta=1)

    def test_crossfires_rule_heeds_a_maps_own_time_within_its_bounds(self):
        for ticks, loads in ((0, 5), (900, 4), (90000, 4)):
            self.world.map("/hall", field(40, 40), swap_time=ticks)
            self.world.map("/inn", field(20, 20), swap_time=ticks)
            self.assertEqual(self.replay(DAY, "--budget=1GiB")["crossfire"]["loads"], loads)

    def test_a_year_of_quiet_is_skipped_but_its_resets_are_not(self):
        trace = "1700000000 hold /inn\n1700000001 release /inn\n1731536000 hold /inn\n"
        self.assertEqual(
            [each["loads"] for each in self.replay(trace, "--set", "swap.timeout=off",
                                                   "--sweep", "swap.reset=on,off")["results"]],
            [2, 1])

    def test_the_recommended_lines_are_a_config_that_keeps_to_the_budget(self):
        budget = self.size("/town") + self.size("/hall") + 100
        output = self.run_on(DAY, "--sweep", "swap.timeout=0s,1s,60s", f"--budget={budget}").stdout
        self.assertRegex(output, r"\|.*a[^|]*\|(.|\n)*\+-{60}")
        lines = output[output.rindex("\n\n"):]
        self.assertEqual(lines, f"\n\nswap:\n  timeout: 1s\n  max_memory: {budget}\n")
        self.configure(lines)
        self.assertLessEqual(self.replay(DAY)["results"][0]["peak_bytes"], budget)

        advice = self.replay(DAY, "--sweep", "swap.timeout=1s,60s", "--budget=2KiB")["advice"]
        self.assertEqual((advice["fits"], advice["result"]), (False, 0))
        self.assertIn("the maps in use alone take", advice["text"])

    def test_a_load_is_waited_for_at_most_once(self):
        trace = "0 prefetch /hall\n1 hold /inn\n1 release /inn\n1 hold /inn\n2 hold /hall\n"
        [result] = self.replay(trace)["results"]
        self.assertEqual((result["loads"], result["waited_loads"]), (2, 1))

    def test_a_long_timeout_that_is_over_the_budget_is_tried_under_a_limit(self):
        for name in "abc":
            self.world.map(f"/{name}", field(40, 40))
        trace = "".join(f"{10 * n} hold /{name}\n{10 * n + 1} release /{name}\n"
                        for n, name in enumerate("aaaabbbbcccc"))
        budget = self.size("/a") * 5 // 2
        report = self.replay(trace, "--sweep", "swap.timeout=1s,off", f"--budget={budget}")
        self.assertEqual([each["loads"] for each in report["results"]], [12, 3, 3])
        self.assertEqual(report["advice"]["result"], 2)
        self.configure(report["advice"]["config"])
        [result] = self.replay(trace)["results"]
        self.assertEqual(result["loads"], 3)
        self.assertLessEqual(result["peak_bytes"], budget)

    def test_of_settings_that_are_level_the_first_is_advised(self):
        advice = self.replay(DAY, "--sweep", "swap.timeout=1s,1h,2h,off")["advice"]
        self.assertEqual(advice["result"], 1)
        self.assertIn("first of 3 that are level", advice["text"])

    def test_configs_backends_and_sweeps_multiply(self):
        (self.folder / "a.yaml").write_text("swap: {timeout: 1s}")
        (self.folder / "b.yaml").write_text("swap: {timeout: off}")
        report = self.replay(DAY, "-c", "a.yaml", "--against", "b.yaml", "--backend=pool",
                             "--backend=mimalloc", "--sweep", "swap.max_objects=off,30")
        self.assertEqual(
            [(each["label"], each["loads"]) for each in report["results"]],
            [(f"{file} ({backend})", loads)
             for file, both in (("a.yaml", (6, 6)), ("b.yaml", (3, 6)))
             for backend in ("pool", "mimalloc") for loads in both])
        self.assertIn("# As in b.yaml", report["advice"]["config"])
        self.assertEqual(
            [each["backend"] for each in
             self.replay(DAY, "--sweep", "allocator.backend=calloc,tcmalloc")["results"]],
            ["calloc", "tcmalloc"])

    def test_a_made_up_trace_depends_on_its_seed_alone(self):
        def figures(seed):
            report = json.loads(self.firebreak(
                "bench", "replay", "--world", BUNDLED_WORLD, "--players=5", "--seconds=300",
                f"--seed={seed}", "--json").stdout)
            self.assertEqual(report["trace"]["seconds"], 300)
            self.assertGreater(report["trace"]["maps"], 10)
            return [report["results"][0][key] for key in ("loads", "peak_bytes", "mean_bytes")]

        self.assertEqual(figures(1), figures(1))
        self.assertNotEqual(figures(1), figures(2))

    def test_bad_usage(self):
        other = {"world": {"path": str(BUNDLED_WORLD)}}
        (self.folder / "other.yaml").write_text(json.dumps(other))
        for line, complaint in {
            "--sweep swap.timeout": "expected KEY=A,B,C",
            "--sweep swap.timeout=1s,,2s": "--sweep: swap.timeout: the value is missing",
            "--sweep swap.timeout=1s,2": "`2` has no unit",
            "--sweep swap.timout=1s": "did you mean `swap.timeout`?",
            "--budget lots": "--budget: `lots` is not a size",
            "--seed 2": "for a made-up trace",
            "--sweep tick=5ms --sweep tick=9ms": "tick is swept twice",
            "--sweep game.monsters=on,off": "game.monsters is no part of a policy",
            "--sweep allocator.backend=pool --backend calloc": "not by both",
            "--against other.yaml": "other.yaml: its world is ",
            "--csv ./day": "this command reads that file",
        }.items():
            with self.subTest(line):
                self.assertIn(complaint, self.run_on(DAY, *line.split(), status=2).stderr)


class Files(Replay):
    def test_a_trace_as_people_save_it(self):
        def figures(trace):
            [result] = self.replay(trace)["results"]
            return result["loads"], result["mean_bytes"]

        for variant in ("\ufeff" + DAY.replace("\n", "\r\n"), DAY.replace("\n", "\r"),
                        "# A day.\n\n" + DAY.replace(" ", "\t").replace("\n", " \n  "),
                        "# From a [DD] log.\n" + DAY.replace("\n", " # Why.\n") + "\0" * 9,
                        DAY.replace("hold", "HOLD").rstrip()):
            self.assertEqual(figures(variant), figures(DAY))

    def test_a_bad_line_is_named_with_its_cause(self):
        for trace, complaint in {
            "1 hold /inn\n2 holt /inn": "day:2: `holt` is not a request",
            "1,5 hold /inn": "day:1: `1,5` has a comma",
            "hold /inn": "day:1: `hold` is not a number of seconds",
            "nan hold /inn": "day:1: `nan` is not a number of seconds from 0",
            "1 hold": "day:1: expected a map path",
            "1 hold /" + "x" * 600: "day:1: the map path is too long",
            "2 hold /inn\n1 hold /inn": "day:2: the time goes back",
            "1 hold /inn\n2 release /inn\n3 release /inn": "day:3: /inn is released, but it is not",
            "\n1 hold /nowhere": "day:2: ",
            "1 hold /inn\n2 hold /a\n3 hold /b": "2 of the trace's 3 maps do not load",
            "": "day: it has no line such as",
            DAY.encode("utf-16"): "save it as UTF-8",
            re.sub(r"(?m)^27/\S+ \S+ ", "", LOG): "day:1: this is Crossfire's log, but the line",
            "27/01/03 23:59:00 [II] Welcome\n": "start that server with -d",
            "\n".join(LOG.splitlines()[:2]): "after the start-up; start that server with -d, and",
        }.items():
            with self.subTest(complaint):
                self.assertIn(complaint, self.run_on(trace, status=2).stderr)

    def test_a_map_that_does_not_load_is_left_out_with_its_line(self):
        report = self.replay("0 hold /inn\n1 hold /nowhere\n")
        self.assertEqual(report["results"][0]["loads"], 1)
        self.assertRegex(report["notes"][0], "^day:2: /nowhere is left out")

    def test_crossfires_log_is_the_trace_that_it_implies(self):
        self.world.map("/homes/flat_1", field(9, 9))
        trace = ("0 hold /town\n10 hold /inn\n70 release /inn\n180 hold /~Bob/homes/flat_1\n"
                 "240 release /~Bob/homes/flat_1\n540 hold /inn\n540 release /inn\n"
                 "600 release /town")
        later = re.sub(r"(.*\] )mapfile_load( on .*\n)", r"\1load_objects\2\g<0>", LOG)

        def figures(report):
            return [[each[key] for key in ("loads", "peak_bytes", "mean_bytes")]
                    for each in report["results"]]

        expected = figures(self.replay(trace, "--sweep", "swap.timeout=1s,off"))
        for log in (LOG, later, re.sub(r"(?m)^27/01/(..) ", r"2027-01-\1T", LOG)):
            report = self.replay(log, "--sweep", "swap.timeout=1s,off")
            self.assertEqual(figures(report), expected)
            self.assertIn("cannot show when players come and go", report["notes"][0])
            self.assertIn("Swaps with no load before them: 1.", report["notes"][1])


class Recording(Replay):
    def test_a_recording_names_nobody_and_replays_as_it_ran(self):
        for folder, archetype in (("floorstyles", "floor"), ("wallstyles", "wall"),
                                  ("exitstyles/generic", "stairs")):
            self.world.map(f"/styles/{folder}/plain", [" "], thing(archetype))
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/my flat", unique=1))
        self.world.map("/my flat", ["@"], way("stairs", 0, 0, "/!"))
        server = self.start_server(*set_options(*BRISK), "--record", "day.trace")
        for name in ("Alice", "Bob"):
            operator = server.operator(name)
            operator.ask("apply", "apply", "goto /hall", f"goto /~{name}")
        loads = operator.status()["loads"]
        server.stop()

        trace = (self.folder / "day.trace").read_text()
        self.assertNotRegex(trace.lower(), "alice|bob")
        self.assertRegex(trace, r"\A(\d+\.\d{3} (hold|release|prefetch) /.*\n)+\Z")
        self.assertRegex(trace, r"prefetch /~1/my flat\n(.|\n)* hold /~2/my flat\n")
        self.assertEqual(trace.count(" hold "), trace.count(" release "))
        report = self.replay(trace)
        self.assertEqual(report["results"][0]["loads"], loads)
        self.assertIn("Levels of random dungeons: 2.", report["notes"][-1])

    def test_a_walk_replays_as_it_ran(self):
        """With no timeout, no figure depends on how fast the machine is."""
        options = ("--world", BUNDLED_WORLD, "--set", "swap.timeout=off", "--json")
        [walk] = json.loads(self.firebreak(
            "bench", "walk", "--players=8", "--seconds=1", "--set", "tick=10ms",
            "--record", "walk.trace", *options).stdout)["results"]
        [replay] = self.replay((self.folder / "walk.trace").read_text(), *options)["results"]
        self.assertGreater(replay["loads"], 8)
        self.assertAlmostEqual(replay["loads"], walk["recorded"]["loads"], delta=1)
        self.assertAlmostEqual(replay["peak_bytes"] / walk["recorded"]["peak_bytes"], 1, delta=0.05)

    def test_a_run_that_swaps_under_a_limit_replays_as_it_ran(self):
        """Two of the maps fit, and each step waits for the swap that it causes."""
        for name in "abc":
            self.world.map(f"/{name}", field(40, 40))
        limit = self.size("/a") * 5 // 2
        options = set_options(*BRISK, "swap.timeout=off", f"swap.max_memory={limit}")
        server = self.start_server(*options, "--record", "day.trace")
        operator = server.operator()
        for name in "abacbbcab":
            operator.ask(f"goto /{name}")
            eventually(lambda: operator.status()["map_bytes"] <= limit, "a map to leave")
            time.sleep(0.05)
        loads = operator.status()["loads"]
        server.stop()
        [replay] = self.replay((self.folder / "day.trace").read_text(), *options)["results"]
        self.assertEqual((replay["loads"], loads), (7, 7))

    def test_a_restart_keeps_the_recording_before_it(self):
        for path in ("/inn", "/hall", "/town"):
            server = self.start_server(*set_options(*BRISK), "--record", "day")
            server.operator().ask(f"goto {path}")
            server.stop()
        self.assertIn("hold /inn", (self.folder / "day.1").read_text())
        self.assertIn("hold /hall", (self.folder / "day.2").read_text())

    def test_a_file_that_cannot_be_written_is_reported_and_harms_nothing(self):
        os.mkfifo(self.folder / "pipe")
        for options, complaint in {
            ("--record", "pipe"): "pipe: nothing is reading it",
            ("--record", "missing/day"): "missing/day: No such file",
            ("--trace", "state/firebreak.db"): "firebreak.db",
            ("--record", "day", "--trace", "./day"): "need a file each",
        }.items():
            refusal = self.firebreak("serve", *set_options(*BRISK), *options, status=2)
            self.assertIn(complaint, refusal.stderr)

        server = self.start_server(*set_options(*BRISK), "--record", "/dev/full")
        operator = server.operator()
        server.await_log("error /dev/full is cut short: No space left")
        self.assertEqual(operator.go("goto /inn"), "/inn 0,0")

        (self.folder / "day").write_text(DAY)
        self.firebreak("serve", *set_options(*BRISK), "--record", "day", status=1)
        self.assertEqual((self.folder / "day").read_text(), DAY)
        server.stop()
        self.assertEqual(len(server.logged("cut short")), 1)


class Timeline(Replay):
    def spans(self):
        """Each span of the timeline, with the names of its `process` and its `thread`."""
        events = json.loads((self.folder / "timeline.json").read_text())["traceEvents"]
        names = {(each["name"], each["tid"]): each["args"]["name"]
                 for each in events if each["ph"] == "M"}
        return [each | {"thread": names["thread_name", each["tid"]],
                        "process": names["process_name", each["pid"]]}
                for each in events if each["ph"] == "X"]

    def test_the_servers_work_is_each_on_its_thread_and_properly_nested(self):
        server = self.start_server(*set_options(*BRISK, "swap.timeout=5ms"),
                                   "--trace", "timeline.json")
        operator = server.operator()
        operator.ask("goto /hall", "create apple", "drop apple", "goto /town")
        operator.await_status(maps_resident=1)
        server.stop()

        spans = self.spans()
        self.assertLessEqual(
            {("tick", "loop"), ("adopt", "loop"), ("swap", "loop"), ("capture checkpoint", "loop"),
             ("load", "fb-worker"), ("parse", "fb-worker"), ("free", "fb-worker"),
             ("commit checkpoint", "fb-store"), ("compile", "fb-compiler")},
            {(each["name"], each["thread"]) for each in spans})
        self.assertIn({"map": "/hall"}, [each["args"] for each in spans if each["name"] == "swap"])
        ends = {}
        for span in sorted(spans, key=lambda each: (each["ts"], -each["dur"])):
            open_until = [end for end in ends.get(span["tid"], []) if end > span["ts"] + 0.002]
            self.assertLessEqual(span["ts"] + span["dur"], min(open_until, default=1e18) + 0.002)
            ends[span["tid"]] = [*open_until, span["ts"] + span["dur"]]

    def test_bench_load_has_a_process_for_each_profiled_sample(self):
        for maps, loads in ((["/inn", "--runs=2"], 2), (["--all"], 3)):
            self.firebreak("bench", "load", *maps, "--backend=pool", "--backend=calloc",
                           "--trace", "timeline.json")
            self.assertEqual(
                sorted(each["process"] for each in self.spans() if each["name"] == "load"),
                ["calloc"] * loads + ["pool"] * loads)
