"""Comparing samples, ranking maps, and the load test as a gate. No test depends on a speed: the
budgets and baselines are either impossible to meet or impossible to miss."""

import json
import random
import re
import statistics
import subprocess

from support.case import Case
from support.world import field

PHASES = ["open", "read", "parse", "allocate", "stored squares", "tails", "adopt"]


def ten_samples(mean, stddev):
    shape = range(10)
    return [mean + (x - statistics.mean(shape)) / statistics.stdev(shape) * stddev for x in shape]


def saved(*samples, backend="pool", **report):
    return json.dumps({"map": "/town", "results": [{"backend": backend, "samples_us": samples}]}
                      | report)


class Lab(Case):
    def write(self, name, contents):
        if isinstance(contents, list):
            contents = "".join(f"{value}\n" for value in contents)
        (self.folder / name).write_bytes(contents.encode())

    def load(self, *arguments, status=0):
        return self.firebreak("bench", "load", *arguments, status=status)

    def load_json(self, *arguments, status=0):
        return json.loads(self.load(*arguments, "--json", status=status).stdout)


class Compare(Lab):
    def compare(self, a, b, *options, status=0):
        self.write("a", a)
        self.write("b", b)
        return self.firebreak("bench", "compare", "a", "b", *options, status=status)

    def comparisons(self, a, b):
        return [each["sets"] for each in json.loads(self.compare(a, b, "--json").stdout)
                ["comparisons"]]

    def test_the_published_result(self):
        output = self.compare(ten_samples(17148.7, 579.95633), ten_samples(19021.9, 1033.7963))
        self.assertIn("Difference at 95% confidence\n\t1873.2 +/- 787.548\n"
                      "\t10.9233% +/- 4.71741%\n\t(Student's t, pooled s = 838.178)\n",
                      output.stdout)

    def test_it_agrees_with_ministat(self):
        """The counts are odd, as ministat takes the upper of two middle values for the median.
        Debian's leaves the baseline's uncertainty out of the relative margin, so that is cut."""
        def figures(output):
            table = output[output.index("Stddev"):].replace("95.0%", "95%")
            return re.sub(r"% \+/- \S+", "%", table).split()

        chance, verdicts = random.Random(1), set()
        for counts, shift in ((3, 5), 60), ((11, 11), 0), ((21, 9), -15), ((45, 41), 8):
            a, b = ([round(chance.gauss(mean, 10), 2) for _ in range(count)]
                    for count, mean in zip(counts, (200, 200 + shift)))
            ours = self.compare(a, b).stdout
            theirs = subprocess.check_output(["ministat", "a", "b"], cwd=self.folder, text=True)
            self.assertEqual(figures(ours), figures(theirs))
            verdicts.add("No difference proven" in ours)
        self.assertEqual(verdicts, {True, False})

    def test_the_plot_has_every_sample_in_its_place(self):
        rows = re.findall(r"^\|(.{74})\|$", self.compare([1, 1, 2], [2, 3, 3, 3]).stdout, re.M)
        columns = ["".join(column).strip() for column in zip(*rows[:-2])]
        self.assertEqual([column for column in columns if column], ["xx", "+x", "+++"])

    def test_samples_that_are_all_alike_or_very_many(self):
        self.assertIn("No difference proven", self.compare([0], [0]).stdout)
        self.assertLess(self.compare([5] * 5000, [6] * 5000).stdout.count("\n"), 40)

    def test_there_is_no_percentage_of_zero(self):
        self.assertIn("\t2 +/- 0\n\t(no percentage", self.compare([0] * 3, [2] * 3).stdout)
        [[_, other]] = self.comparisons([0] * 3, [2] * 3)
        self.assertEqual([other["difference"][key] for key in ("absolute", "percent", "proven")],
                         [2, None, True])

    def test_comments_blank_lines_and_windows_text_are_taken(self):
        [[a, _]] = self.comparisons("\ufeff# before\r\n1\r\n\r\n  2.5 # warm\r\n3e0", [4, 5])
        self.assertEqual(a["samples"], [1, 2.5, 3])

    def test_saved_results_are_paired_by_backend(self):
        before = self.load_json("/town", "--runs=2")
        after = before | {"results": before["results"][::-1]}
        pairs = self.comparisons(json.dumps(before), json.dumps(after))
        self.assertEqual([(a["subject"], b["difference"]["absolute"]) for a, b in pairs],
                         [("jemalloc", 0), ("calloc", 0), ("pool", 0)])

    def test_two_lone_results_are_compared_whatever_their_backends(self):
        output = self.compare(saved(1, 2, 3), saved(11, 12, 13, backend="calloc")).stdout
        self.assertIn("/town on pool against /town on calloc", output)
        self.assertIn("\t10 +/- ", output)

    def test_a_bad_file_is_named_with_the_line_and_the_cause(self):
        for contents, complaint in {
            "1\n\n2,5\n": "b:3: `2,5` is not a number",
            "1\nnan\n": "b:2: `nan` is not a number",
            "": "b: there are no numbers",
            "1\0": "b: it has NUL bytes",
            '{\n"results": [': "b:2: bad JSON",
            '{"results": []}': "b: it has no `results`",
            saved(1, "2"): "b: results[0].samples_us is not a list of numbers",
        }.items():
            with self.subTest(contents):
                self.assertIn(complaint, self.compare([1, 2], contents, status=2).stderr)


class Load(Lab):
    def test_a_load_is_split_into_phases(self):
        def phases(*options):
            [result] = self.load_json("/town", "--runs=1", "--backend=pool", *options)["results"]
            return {phase["phase"]: phase["us"] for phase in result["phases"]}

        plain = phases()
        self.assertEqual(list(plain), PHASES)
        self.assertEqual(plain["stored squares"], 0)
        self.assertGreater(min(phases("--from-store").values()), 0)

    def test_page_faults_are_charged_to_the_phase_that_takes_them(self):
        self.world.map("/plain", field(150, 150))
        [result] = self.load_json("/plain", "--runs=1", "--backend=calloc")["results"]
        faults = {phase["phase"]: phase["page_faults"] for phase in result["phases"]}
        self.assertGreater(faults["allocate"], faults["open"] + faults["adopt"])

    def test_several_maps_are_each_compared_and_then_ranked(self):
        self.world.map("/inn", field(9, 9))
        output = self.load("/town", "/inn", "--runs=2", "--backend=pool", "--backend=calloc").stdout
        self.assertEqual(len(re.findall("ifference (proven )?at 95% confidence", output)), 2)
        self.assertIn("The slowest 2 of 2 maps", output)

    def test_all_ranks_the_maps_and_skips_a_broken_one(self):
        self.world.map("/inn", field(9, 9))
        self.world.write("/broken", "arch map\nwidth 1\nheight 1\nend\nend\n")
        result = self.load("--all", "--json")
        report = json.loads(result.stdout)
        self.assertRegex(result.stderr, r"skipping /broken: .*broken:5: `end` closes no object")
        self.assertEqual([each["map"] for each in report["skipped"]], ["/broken"])
        self.assertEqual([(each["map"], each["backend"], each["n"]) for each in report["results"]],
                         [("/inn", "pool", 1), ("/town", "pool", 1)])
        self.assertEqual([each["median_us"] for each in report["ranking"]],
                         sorted((each["median_us"] for each in report["results"]), reverse=True))
        self.assertIn("broken:5:", self.load("/town", "/broken", "--runs=1", status=1).stderr)

    def test_two_configs_are_each_used_for_their_own_samples(self):
        self.world.write("/other/archetypes", self.world.file("/archetypes").read_text())
        self.world.map("/other/town", field(2, 2))
        self.write("a.yaml", "allocator: {backend: pool}\n")
        self.write("b.yaml", "allocator: {backend: calloc}\nworld: {path: maps/other}\n")
        report = self.load_json("/town", "--runs=2", "-c", "a.yaml", "--against", "b.yaml")
        self.assertEqual([(each["label"], each["objects"]) for each in report["results"]],
                         [("a.yaml (pool)", 25), ("b.yaml (calloc)", 4)])

    def test_bad_usage(self):
        for line, complaint in {
            "": "needs MAP or --all",
            "/town --all": "but not both",
            "/town --budget 2": "--budget 2: expected a time",
            "/town --budget 0ms": "--budget 0ms: expected a time",
            "/town --tolerance 5": "--tolerance needs --baseline",
            "/town --against missing.yaml": "missing.yaml",
            "/town --baseline missing.json": "missing.json",
        }.items():
            with self.subTest(line):
                self.assertIn(complaint, self.load(*line.split(), status=2).stderr)


class Criteria(Lab):
    TOWN = ("/town", "--backend=pool", "--runs=2")

    def against(self, baseline, *options, status=0):
        self.write("saved.json", baseline)
        return self.load(*self.TOWN, "--baseline=saved.json", *options, status=status).stderr

    def test_a_budget(self):
        self.assertIn("within the budget", self.load(*self.TOWN, "--budget=60s").stderr)
        result = self.load(*self.TOWN, "--budget=0.5us", "--json", status=1)
        self.assertIn("/town on pool: over budget", result.stderr)
        self.assertEqual([each["kind"] for each in json.loads(result.stdout)["failures"]],
                         ["budget"])

    def test_a_proven_regression_fails(self):
        self.assertIn("/town on pool: regression", self.against(saved(*[0.1] * 500), status=1))

    def test_an_improvement_passes_and_so_does_what_is_not_proven(self):
        self.assertIn("no regression proven", self.against(saved(6e7, 6e7, 6e7)))
        self.assertIn("no regression proven", self.against(saved(-6e7, 6e7)))

    def test_a_regression_within_the_tolerance_passes(self):
        self.assertIn("no regression proven",
                      self.against(saved(*[1] * 500), "--tolerance=2000000000"))

    def test_a_baseline_that_cannot_judge_is_refused(self):
        for baseline, complaint in {
            "1\n2\n": "not the output of `bench load --json`",
            saved(1, 2)[:-1]: "saved.json:1: bad JSON",
            saved(1, 2, map="/inn"): "nothing to compare",
            saved(1, 2, backend="calloc"): "nothing to compare",
            saved(1, 2, neighbours=True): "measured with --neighbours",
        }.items():
            with self.subTest(complaint):
                self.assertIn(complaint, self.against(baseline, status=2))
