"""The page that `bench report` writes, as a browser shows it."""

import json
import re
import shlex
from statistics import mean

from support.case import Case
from support.page import DESKTOP, PHONE, Page, Screen
from support.program import BUNDLED_WORLD
from support.world import field

SECTIONS = ["verdict", "replay", "load", "compiled", "storm", "memory", "rss", "host", "alloc",
            "machine"]

# The text that is under 12 px as drawn, leaves its section, or overlaps another label of its chart.
UNREADABLE = """[...document.querySelectorAll("section *")].filter((each) => {
    if (![...each.childNodes].some((node) => node.nodeType == Node.TEXT_NODE)) return false;
    const box = each.getBoundingClientRect();
    const card = each.closest("section").getBoundingClientRect();
    const isLabel = each instanceof SVGTextElement;
    const scale = isLabel ? each.getScreenCTM().a : 1;
    const size = scale * parseFloat(getComputedStyle(each).fontSize);
    const overlaps = (other) => other != each && ((them) =>
        them.left < box.right && box.left < them.right && them.top < box.bottom &&
        box.top < them.bottom)(other.getBoundingClientRect());
    return size < 11.9 || box.left < card.left || box.right > card.right ||
        isLabel && [...each.closest("figure").querySelectorAll("text")].some(overlaps);
}).map((each) => each.textContent)"""


class Report(Case):
    def report(self, *arguments, status=0):
        return self.firebreak("bench", "report", "--quick", *arguments, status=status)

    def assert_readable(self, page, *screens):
        for screen in screens:
            with self.subTest(screen):
                page.resize(screen)
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"),
                                 screen.width)
                self.assertEqual(page.evaluate(UNREADABLE), [])
                self.assertGreater(
                    page.evaluate("Math.min(...[...document.querySelectorAll('#verdict p, "
                                  "#verdict li')].map((each) => each.offsetWidth))"), 250)

    def test_the_page_begins_with_the_verdict_and_draws_every_benchmark_on_any_screen(self):
        page = Page(self)
        result = self.report("-o", "out.html", "--json", "--world", BUNDLED_WORLD)
        report = json.loads(result.stdout)
        verdict, backends = report["verdict"], len(report["load"]["results"])
        page.open((self.folder / "out.html").as_uri())

        def count(selector):
            return page.evaluate("document.querySelectorAll(arguments[0]).length", selector)

        self.assertEqual(page.evaluate("[...document.querySelectorAll('section')].map(s => s.id)"),
                         SECTIONS)
        self.assertEqual(page.text("#headline"), verdict["headline"])
        self.assertEqual(page.evaluate("document.querySelector('#advice code').textContent"),
                         verdict["run_instead"])
        self.assertEqual(count(".finding .bars i"), 6 * backends)
        self.assertEqual(
            page.texts(".finding:nth-child(5) .value"),
            [f"{mean(each['peak_bytes']) / 2**20:.1f} MiB"
             for each in report["memory"]["results"]])
        self.assertEqual([count(each) for each in ("#load .sample", "#compiled .sample",
                                                   "#storm polyline", "#rss polyline")],
                         [3 * backends, 3 * backends, 4 * backends + 2, backends])
        self.assertEqual(count("#replay figure > svg .dot"), len(report["replay"]["results"]) + 1)
        self.assertEqual(page.texts("#replay figure .name")[:2], ["10s", "60s"])
        self.assertEqual(page.evaluate("document.getElementById('policy').textContent"),
                         report["replay"]["advice"]["config"])
        self.assertIn("our model", page.text("#storm .control"))
        saved = self.folder / "maps/.report.json"
        saved.write_text(result.stdout)
        pairs = json.loads(self.firebreak("bench", "compare", saved, saved, "--json").stdout)
        self.assertEqual({each["sets"][0]["part"] for each in pairs["comparisons"]},
                         set(SECTIONS) - {"verdict", "machine"})
        self.assertTrue(report["compiled"]["compiled"] and not report["load"]["compiled"])
        self.assertIn("free list", page.text("#host thead"))
        self.assertIn("Two threads", page.text("#alloc"))
        self.assertIn(report["machine"]["kernel"], page.text("#machine"))
        self.assertNotRegex(page.evaluate("document.querySelector('main').innerHTML"),
                            "NaN|undefined|Infinity|Left out")

        # Each phase has its explanation under it.
        for part in "load", "compiled":
            self.assertEqual(count(f"#{part} .columns > :last-child .about"),
                             len(report[part]["results"][0]["phases"]))
        self.assert_readable(page, DESKTOP, Screen(768, 1024), PHONE)

        source = (self.folder / "out.html").read_text()
        self.assertNotRegex(source, r"\b(src|href)=|url\(|@import")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"maps", "out.html"})

    def test_names_stay_text_and_what_a_world_cannot_support_is_left_out(self):
        page = Page(self)
        name = "/</script><img alt=\"&amp;\">{{script}}" + "long" * 30
        self.world.file("/town").unlink()
        self.world.map(name, field(3, 3))
        result = self.report("--backend=pool")
        page.open((self.folder / "report.html").as_uri())
        self.assertIn(name, page.text("#load"))
        self.assertIn("Left out: a storm needs a world of at least two maps", page.text("#storm"))
        self.assertIn("Left out: this world has no tiled maps", page.text("#rss"))
        self.assertIn("Memory with every map", page.text("#verdict"))
        self.assert_readable(page, PHONE)
        self.assertIn("leaving out storm", result.stderr)
        self.assertRegex(result.stdout, r"\AOnly one backend was measured.*\n\nmeans +pool\n")

    def test_too_few_samples_come_with_the_command_that_takes_more(self):
        self.world.map("/hall", field(3, 3))
        options = ["--set", "tick=5ms", "--backend", "calloc", "--backend", "pool",
                   "--output", "Bob's $page.html", "/town"]
        output = self.report(*options).stdout
        self.assertRegex(output, "too few samples to judge .*the costliest pass")
        self.assertRegex(output, r"\nthe costliest pass as maps time out +[\d.]+ us +[\d.]+ us\n"
                                 r"  too few samples to tell \w+ from \w+\n")
        self.assertEqual(shlex.split(re.search("quiet machine:\n(.*)", output)[1]),
                         ["firebreak", "bench", "report", *options])

    def test_repeat_multiplies_the_samples(self):
        report = json.loads(self.report("--repeat=2", "--backend=pool", "--json").stdout)
        self.assertEqual([finding["samples"] for finding in report["verdict"]["findings"]],
                         [6, 6, 6, 4, 4])
        self.assertIn("from 1 to 100", self.report("--repeat=0", status=2).stderr)

    def test_a_page_that_cannot_be_written_is_refused_before_the_measuring(self):
        for output in "missing/report.html", "maps":
            with self.subTest(output):
                self.assertRegex(self.report("-o", output, status=2).stderr,
                                 rf"\Afirebreak: {output}: .*\n\Z")

    def test_a_failure_leaves_the_old_page(self):
        (self.folder / "report.html").write_text("old")
        self.assertIn("did you mean `/town`?", self.report("/twon", status=1).stderr)
        self.assertEqual([file.read_text() for file in self.folder.glob("report*")], ["old"])
