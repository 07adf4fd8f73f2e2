"""Comparing samples, ranking maps, and the load test as a gate. No test depends on a speed: the
budgets and baselines are either impossible to meet or impossible to miss."""

import json
import random
import re
import statistics
import subprocess

from support.case import Case
from support.program import BACKENDS, LIBRARIES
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
            table = output[output.index("Stddev"):].split("Rank test")[0].replace("95.0%", "95%")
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

    def test_a_column_as_spreadsheets_save_it(self):
        for contents, *options in (
            ['"Time (\u00b5s)"\r\n"1000.5"\r\n"2"\r\n""\r\n"30.25"\r\n'],
            ["Zeit, \u00b5s\n1000,5\n2\n30,25\n"],
            ['Zeit\n"1.000,5"\n"2"\n"30,25"\n'],
            ['"1,000.5"\n2\n30.25'],
            ["sep=;\nMessung; Januar\n\n#;Zeit;Notiz\n1;1\u00a0000,5;kalt\n2;2;\n3;30,25;\n;;\n"],
            ['Run #,"Time,\nin us"\r1,1000.5\r2,2\r3,30.25\r'],
            ["1,1000.5\n2,2\n3,30.25\n"],
            ["1000.5,,\n2,,\n30.25,,\n"],
            ["map\tus\n/a\t1000,5\n/b\t2\n/c\t30,25\n"],
            ["before,after\n5,1000.5\n9,2\n7,30.25\n", "--column=After"],
            ["5;1000,5\n9;2\n7;30,25\n", "--column=2"],
            ['"1000,500"\n"2,000"\n"30,250"\n'],
            ["run,note,us\n1,cold,1000.5\n2,see #3,2\n3,,30.25\n"],
            ["us\tnote\n1000,5\tcold\n2\t\n30,25\t\n"],
            ["Zeit (kalt,ms)\n1000,5\n2,0\n30,25\n"],
            ["#####\n[ms]\n1000.5\n#7.5\n2\n30.25\n\0\0"],
        ):
            with self.subTest(contents):
                report = json.loads(self.compare(contents, [4, 5], "--json", *options).stdout)
                self.assertEqual(report["comparisons"][0]["sets"][0]["samples"], [1000.5, 2, 30.25])
        for mark, value in (("point", 1234), ("comma", 1.234)):
            report = json.loads(self.compare("1,234", [4], "--json", "--decimal", mark).stdout)
            self.assertEqual(report["comparisons"][0]["sets"][0]["samples"], [value])

    def test_a_comma_between_whole_numbers_is_not_taken_for_a_decimal_one(self):
        for contents, *options in (
            ["run,us\n1,95\n2,105\n3,98\n4\n"],
            ["run, us\n1,95\n2,105\n3,98\n", "--column=us"],
            ["1,95\n2,105\n3,98\n", "--decimal=point"],
            ["7,95\n4,105\n9,98\n", "--column=2"],
        ):
            with self.subTest(contents):
                report = json.loads(self.compare(contents, [4, 5], "--json", *options).stdout)
                self.assertEqual(report["comparisons"][0]["sets"][0]["samples"], [95, 105, 98])

    def test_two_columns_of_one_sheet_and_any_figure_of_a_benchmark(self):
        def sets(*arguments):
            report = json.loads(self.firebreak("bench", "compare", *arguments, "--json").stdout)
            return [(each["label"], each["samples"]) for each in report["comparisons"][0]["sets"]]

        self.write("s", "before,after\n1.5,2.5\n")
        self.assertEqual(sets("s", "--column=before", "--column=after"),
                         [("s, before", [1.5]), ("s, after", [2.5])])

        report = self.load_json("/town", "--runs=2", "--backend=pool", "--csv=c")
        self.write("j", json.dumps(report))
        rows = [line.split(",") for line in (self.folder / "c").read_text().splitlines()]
        rows[0] = [title.upper() for title in rows[0]]
        self.write("c", "\n".join(",".join(reversed(row)) for row in rows))
        faults = report["results"][0]["page_faults"]
        self.assertEqual(sets("j", "c", "--column=page_faults", "--decimal=point"),
                         [("j, page_faults", faults), ("c, page_faults", faults)])
        self.assertIn("j: it has no column or figure `faults`", self.firebreak(
            "bench", "compare", "j", "c", "--column=faults", status=2).stderr)

    def test_hyperfines_commands_are_compared_within_a_file_and_between_two(self):
        subprocess.run(["hyperfine", "--shell=none", "--runs=3", "--export-json=h", "true", "env"],
                       cwd=self.folder, check=True, capture_output=True)
        text = (self.folder / "h").read_text()
        times = [each["times"] for each in json.loads(text)["results"]]
        alone = json.loads(self.firebreak("bench", "compare", "h", "--json").stdout)
        [within] = alone["comparisons"]
        self.assertEqual([each["label"] for each in within["sets"]], ["true", "env"])
        self.assertAlmostEqual(within["sets"][1]["mean"], statistics.mean(times[1]))
        self.assertEqual([b["subject"] for _, b in self.comparisons(text, text)], ["true", "env"])
        self.assertIn("in common", self.compare(text, saved(1, 2), status=2).stderr)

    def test_an_outlier_is_named_and_hides_no_rise_from_the_rank_test(self):
        output = self.compare([*range(96, 105), 900], [*range(146, 156)]).stdout
        self.assertIn("No difference proven", output)
        self.assertIn("+ is higher than x, with a median of 150.5 against 100.5 (p = 0.0015)\n"
                      "Outlier in x: 900 (sample 10)\nThe two tests disagree.", output)

        output = self.compare([100, 101, 99, 102, 130], [1000, 1001]).stdout
        self.assertIn("too few samples", output)
        self.assertNotIn("trust the rank test", output)

    def test_other_machines_and_allocators_are_pointed_out(self):
        machine = {"processor": "A", "cores": 2, "kernel": "6", "calloc_provider": "libc.so.6"}
        before = saved(1, 2, machine=machine)
        self.assertNotIn("Note", self.compare(before, before).stdout)
        for after, note in (
                (saved(1, 2, machine=machine | {"cores": 8}), "different machines"),
                (saved(1, 2, machine=machine | {"calloc_provider": "x"}), "different allocators"),
                (saved(1, 2, machine=machine, backend="calloc"), "allocators: pool and calloc"),
                (saved(1, 2, machine=machine, compiled=True), "`compiled` is false, and true")):
            self.assertIn(note, self.compare(before, after).stdout)

    def test_saved_results_are_paired_by_backend(self):
        before = self.load_json("/town", "--runs=2")
        after = before | {"results": before["results"][::-1]}
        pairs = self.comparisons(json.dumps(before), json.dumps(after))
        self.assertEqual([(a["subject"], b["difference"]["absolute"]) for a, b in pairs],
                         [(name, 0) for name in reversed(BACKENDS + LIBRARIES)])

    def test_two_lone_results_are_compared_whatever_their_backends(self):
        output = self.compare(saved(1, 2, 3), saved(11, 12, 13, backend="calloc")).stdout
        self.assertIn("/town on pool against /town on calloc", output)
        self.assertIn("\t10 +/- ", output)

    def test_a_bad_file_is_named_with_the_line_and_the_cause(self):
        for contents, complaint in {
            "1.5\n\n2,5\n": "b:3: `2,5` is not a number with a decimal point",
            "1O0\n101\n": "b:1: `1O0` is not a number",
            "time\n1\n#DIV/0!\n2\n": "b:3: `#DIV/0!` is a spreadsheet's error",
            "#N/A\n2\n": "b:1: `#N/A` is a spreadsheet's error",
            "run;us\n1;5,5\n2;#WERT!\n": "b:3: `#WERT!` is a spreadsheet's error",
            'us\n"1,234"\n999\n': "b:2: `1,234` may have a decimal mark",
            "a,b\n5,7\n9,8\n": "b:2: several columns have numbers; choose one with --column: 1 a",
            "run,us\n1,7\n2,9\nAverage,8\n": "b:4: `8` sums up the samples",
            "Lauf;Zeit\n1;7,5\n2;9,5\nMittelwert;8,5\n": "b:4: `8,5` sums up the samples",
            "us\n1.5\n#####\n2\n": "b:3: `#####` is a spreadsheet's error",
            "us\n~7\n8\n": "b:2: `~7` is not a number",
            "1,95\n2,105\n3,98\n": "b:1: `1,95` may be one number or two",
            "before, after\n95,100\n99,98\n": "b:2: `95,100` may be one number or two",
            "Zeit\n998\n1.002\n": "b:3: `1.002` may have a decimal mark",
            "run,us\n1,\n2,\n": "b: its only numbers count the rows",
            '1\n"2\n3\n': "b:2: a quote is out of place",
            "1\nnan\n": "b:2: `nan` is not a number",
            "": "b: there are no numbers",
            "1\n\x002": "b:2: it has NUL bytes",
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

    def test_keys_that_no_load_depends_on_are_said_to_be_ignored(self):
        self.write("a.yaml", "swap: {timeout: 1s}\n")
        self.write("b.yaml", "swap: {timeout: 9m}\nallocator: {reserve: 1MiB}\n")
        [note] = self.load_json("/town", "--runs=1", "-c", "a.yaml", "--against", "b.yaml")["notes"]
        self.assertRegex(note, "differ in swap.timeout, which .* ignores; `bench replay --against`")

    def test_shared_processes_do_the_work_that_fresh_ones_do(self):
        for number in range(130):
            self.world.map(f"/row/{number}", field(number + 1, 1))

        def work(report):
            return [(each["map"], each["objects"], each["n"], len(each["phases"]))
                    for each in report["results"]]

        shared = self.load_json("/row", "--backend=pool", "--runs=1", "--compiled")
        self.assertEqual(work(shared), [(f"/row/{number}", number + 1, 1, len(PHASES))
                                        for number in sorted(range(130), key=str)])
        [check] = shared["against_fresh_processes"]
        self.assertEqual((check["label"], len(check["ratios"])), ("pool", 40))
        for number in range(3, 130):
            self.world.file(f"/row/{number}").unlink()
        fresh = self.load_json("--all", "--fresh", "--runs=2")
        self.assertNotIn("against_fresh_processes", fresh)
        self.assertEqual(work(fresh), work(self.load_json("--all", "--runs=2")))

    def test_a_shared_process_charges_page_faults_to_the_phase_that_takes_them(self):
        for name in "abc":
            self.world.map(f"/row/{name}", field(150, 150))
        for result in self.load_json("/row", "--backend=pool", "--runs=1",
                                     "--set=allocator.reserve=off")["results"]:
            faults = {phase["phase"]: phase["page_faults"] for phase in result["phases"]}
            self.assertGreater(faults["allocate"] + faults["parse"], 100)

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

    def test_an_outlier_in_the_baseline_hides_no_regression(self):
        baseline = saved(*[0.1] * 19, 6e7)
        self.assertIn("regression by the rank test", self.against(baseline, "--runs=5", status=1))
        self.against(baseline, "--runs=5", "--tolerance=2000000000")

    def test_an_improvement_passes_and_so_does_what_is_not_proven(self):
        self.assertIn("no regression proven", self.against(saved(6e7, 6e7, 6e7)))
        self.assertIn("no regression proven", self.against(saved(-6e7, 6e7)))

    def test_a_regression_within_the_tolerance_passes(self):
        self.assertIn("no regression proven",
                      self.against(saved(*[1] * 500), "--tolerance=2000000000"))

    def test_no_output_is_written_over_the_baseline(self):
        for option in "--csv", "--trace":
            self.assertIn("this command reads that file",
                          self.against(saved(6e7, 6e7), option, "saved.json", status=2))
            self.assertEqual((self.folder / "saved.json").read_text(), saved(6e7, 6e7))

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
