"""The page that `bench report` writes, as a browser shows it."""

import html
import json
import re

from support import browser
from support.case import Case
from support.program import BUNDLED_WORLD
from support.world import field


class Report(Case):
    def report(self, *arguments, status=0):
        return self.firebreak("bench", "report", "--quick", *arguments, status=status)

    def sections(self, name):
        dom = browser.dump_dom((self.folder / name).as_uri())
        return dict(re.findall(r'<section id="(\w+)"[^>]*>(.*?)</section>', dom, re.S))

    def test_the_page_draws_every_benchmark_and_ends_with_the_verdict(self):
        result = self.report("-o", "out.html", "--json", "--world", BUNDLED_WORLD,
                             "--backend=pool", "--backend=calloc")
        report, page = json.loads(result.stdout), self.sections("out.html")
        self.assertIn("[4/4]", result.stderr)
        self.assertEqual(list(page), ["load", "storm", "rss", "alloc", "machine", "method",
                                      "verdict"])
        self.assertEqual(page["load"].count('class="sample"'), 2 * 3)
        self.assertEqual(page["storm"].count("<polyline"), 2 * 4)
        self.assertEqual(page["rss"].count("<polyline"), 2)
        self.assertIn("two threads", page["alloc"])
        self.assertIn(report["machine"]["kernel"], page["machine"])
        self.assertIn(report["verdict"]["headline"].replace("+/-", "±"), page["verdict"])
        self.assertNotRegex("".join(page.values()), "NaN|undefined|Infinity")

        pool, calloc = report["load"]["results"]
        faster = min(pool, calloc, key=lambda each: each["mean_us"])["backend"]
        self.assertEqual(report["verdict"]["findings"][0]["winner"],
                         faster if calloc["difference"]["proven"] else None)

        source = (self.folder / "out.html").read_text()
        self.assertNotRegex(source, r"\b(src|href)=|url\(|@import")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"maps", "out.html"})

    def test_names_stay_text_and_what_a_world_cannot_support_is_left_out(self):
        name = "/</script><img alt=\"&amp;\">{{script}}"
        self.world.file("/town").unlink()
        self.world.map(name, field(3, 3))
        result = self.report("--backend=pool")
        page = self.sections("report.html")
        self.assertIn(html.escape(name, quote=False), page["load"])
        self.assertNotIn("<img", page["load"])
        self.assertIn("Left out: a storm needs a world of at least two maps", page["storm"])
        self.assertIn("Left out: this world has no tiled maps", page["rss"])
        self.assertIn("leaving out storm", result.stderr)
        self.assertIn("Only one backend was measured", result.stdout)

    def test_a_page_that_cannot_be_written_is_refused_before_the_measuring(self):
        for output in "missing/report.html", "maps":
            with self.subTest(output):
                self.assertRegex(self.report("-o", output, status=2).stderr,
                                 rf"\Afirebreak: {output}: .*\n\Z")

    def test_a_failure_leaves_the_old_page(self):
        (self.folder / "report.html").write_text("old")
        self.assertIn("did you mean `/town`?", self.report("/twon", status=1).stderr)
        self.assertEqual([file.read_text() for file in self.folder.glob("report*")], ["old"])
