"""Allocators that are opened at run time, and the figures that an allocator cannot give."""

import json
import math
import re
from pathlib import Path

from support.case import Case
from support.page import Page
from support.program import LIBRARIES, build_library, sanitizer
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import field


class Allocators(Case):
    def build(self, name, *options):
        library = self.folder / name
        library.parent.mkdir(exist_ok=True)
        build_library("allocator.c", library, "-fno-builtin", *options)
        return str(library)

    def row(self, operator):
        """The held bytes and the fragmentation of the heap in use, as `memory` shows them."""
        [line] = [line for line in operator.ask("memory") if " in use  " in line]
        return re.search(r"(unknown|[\d.]+ \w+) +(unknown|[\d.]+%)$", line).groups()

    def held(self, web):
        return float(re.search(r"^firebreak_heap_held_bytes (\S+)$", web.request("/metrics").text,
                               re.MULTILINE)[1])

    def test_a_running_server_goes_through_every_library_and_loses_nothing(self):
        self.world.map("/town", ["@%"])
        self.configure("")
        server = self.serve()
        operator = server.operator()
        operator.ask("east", "get apple")
        for backend in (*LIBRARIES, self.build("own allocator.so"), "pool"):
            self.configure(f"allocator: {{backend: '{backend}'}}")
            self.assertEqual(operator.ask("reload"), ["reloaded; changed: allocator.backend"])
            self.assertEqual(operator.ask("reload"), ["reloaded; nothing has changed"])
            self.assertEqual(operator.status()["backend"], backend)
            operator.ask("create pebble", "reset")
        self.assertEqual(sorted(operator.inventory()), ["apple"] + ["pebble"] * 4)
        self.assertEqual(server.logged("calloc"), [])

    def test_a_path_is_taken_from_the_folder_of_the_config(self):
        self.build("etc/own.so")
        for name in ("./own.so", "own.so"):
            (self.folder / "etc/my.yaml").write_text(f"allocator: {{backend: {name}}}")
            report = json.loads(self.firebreak("bench", "load", "/town", "-c", "etc/my.yaml",
                                               "--runs=1", "--json").stdout)
            self.assertEqual(Path(report["results"][-1]["backend"]), Path("etc/own.so"))
            self.assertEqual(report["results"][-1]["objects"], 25)

    def test_a_calloc_that_calls_malloc_gets_its_own(self):
        if sanitizer():
            self.skipTest("a sanitizer does not let a library bind to itself")
        self.firebreak("bench", "load", "/town", "--runs=1",
                       "--backend", self.build("own.so", "-DCALLS_MALLOC"))

    def test_a_library_with_no_aligned_call_is_padded(self):
        report = json.loads(self.firebreak(
            "bench", "host", "--runs=1", "--json", "--backend", self.build("own.so")).stdout)
        self.assertEqual(report["objects"], 25)
        self.firebreak("bench", "alloc", "--quick", "--runs=1", "--aligned=1000",
                       "--backend", self.build("own.so", "-DWORDS=(1 << 27)"))

    def test_what_is_no_allocator_is_refused(self):
        for backend, complaint in {
            "libtbbmalloc.so.2": "has no calloc() of its own",
            self.build("half.so", "-DNO_FREE"): "has no free() of its own",
            "libc.so.6": "is glibc; its backend is `calloc`",
            "./missing.so": "No such file",
            "maps/town": "maps/town: ",
            "mimaloc": "did you mean `mimalloc`?",
        }.items():
            with self.subTest(backend):
                self.configure(f"tick: 1s\nallocator: {{backend: {backend}}}")
                refusal = self.firebreak("serve", status=2).stderr
                self.assertIn("firebreak.yaml:2: allocator.backend: ", refusal)
                self.assertIn(complaint, refusal)

    def test_a_library_that_does_not_open_names_its_package(self):
        if sanitizer() == "tsan":
            self.skipTest("TSan's launcher sets LD_LIBRARY_PATH itself")
        for backend, file, package in (
                ("mimalloc", "libmimalloc.so.2", "libmimalloc2.0"),
                ("tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4")):
            (self.folder / file).write_text("not a library")
            hidden = ["env", f"LD_LIBRARY_PATH={self.folder}"]
            refusal = self.firebreak("serve", "--set", f"allocator.backend={backend}", status=2,
                                     launcher=hidden)
            self.assertIn(f"install Debian's package {package}", refusal.stderr)
        report = self.firebreak("bench", "load", "/town", "--runs=1", "--json", launcher=hidden)
        self.assertEqual([each["backend"] for each in json.loads(report.stdout)["results"]],
                         ["pool", "calloc", "jemalloc"])

    def test_a_library_that_is_half_copied_is_refused(self):
        library = Path(self.build("cut.so"))
        library.write_bytes(library.read_bytes()[:5000])
        self.assertIn("cut.so is cut short", self.firebreak(
            "bench", "load", "/town", "--backend", library, status=2).stderr)

    def test_an_allocator_with_two_names_is_counted_once(self):
        self.configure("")
        server = self.serve()
        operator = server.operator()
        for names in (("jemalloc", "libjemalloc.so.2"), ("mimalloc", "libmimalloc.so.2")):
            for name in names:
                self.world.map(f"/{name}", field(2, 2))
                self.configure(f"allocator: {{backend: {name}}}\nswap: {{timeout: off}}")
                operator.ask("reload", f"goto /{name}")
            self.assertRegex("\n".join(operator.ask("memory")), rf"(?m)^{names[0]} .* shared")

    def test_each_library_measures_its_memory_and_gives_it_back(self):
        if sanitizer():
            self.skipTest("a sanitizer's red zones and quarantine are in the figures")
        self.world.map("/plain", field(600, 600))
        for backend in LIBRARIES:
            server = self.serve(ANY_HTTP_PORT, f"allocator.backend={backend}", "swap.timeout=5ms",
                                "allocator.release_after=5ms", "world.cache=off")
            operator, web = server.operator(), Web(server)
            operator.ask("goto /plain")
            size, resident = operator.status()["map_bytes"], operator.status()["rss_bytes"]
            eventually(lambda: size < self.held(web) < 2 * size, f"{backend} to hold the map")
            operator.ask("goto /town")
            eventually(lambda: self.held(web) < size / 2, f"{backend} to hold less")
            self.assertLess(operator.status()["rss_bytes"], resident - size / 2)
            server.stop()

    def test_a_figure_that_is_not_known_is_shown_so(self):
        server = self.serve(f"allocator.backend={self.build('own.so')}")
        self.assertEqual(self.row(server.operator()), ("unknown", "unknown"))
        server.stop()

        server = self.serve(ANY_HTTP_PORT, "allocator.backend=calloc")
        web = Web(server)
        self.assertTrue(math.isnan(self.held(web)))
        page = Page(self)
        page.open(web.url)
        page.await_text("main", r"held\s+unknown")
        self.assertNotIn("NaN", page.evaluate("document.getElementById('charts').innerHTML"))

    def test_a_preloaded_allocator_does_not_get_glibcs_figures(self):
        if sanitizer():
            self.skipTest("a sanitizer must be the first library")
        server = self.serve("allocator.backend=calloc",
                            launcher=["env", "LD_PRELOAD=libtcmalloc_minimal.so.4"])
        self.assertEqual(self.row(server.operator()), ("unknown", "unknown"))
        server.await_log(r"warning calloc\(\) comes from libtcmalloc")


class MemoryLimit(Case):
    """A folder stands in for /sys/fs/cgroup. Its limits are at its root, so they hold for any group
    that the test runs in, of either version."""

    def limit(self, text):
        for name in ("memory.max", "memory/memory.limit_in_bytes"):
            file = self.folder / "cgroup" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.with_name("draft").write_text(f"{text}\n")
            file.with_name("draft").replace(file)

    def serve_limited(self, *settings):
        return self.serve(*settings, launcher=["env", f"FIREBREAK_CGROUPS={self.folder}/cgroup"])

    def test_idle_maps_keep_within_the_limit_as_it_changes(self):
        self.limit("max")
        for number in range(24):
            self.world.map(f"/plain{number}", field(100, 100))
        server = self.serve_limited()
        operator = server.operator()
        start = operator.status()["rss_bytes"]
        operator.ask(*(f"goto /plain{number}" for number in range(24)), "goto /town")
        full = operator.status()
        self.assertEqual((full["max_map_bytes"], full["maps_resident"]), (0, 25))

        # This leaves 12 MiB beside a login and the rest of the process.
        self.limit(start + ((64 + 16 + 12) << 20))
        server.await_log("info the cgroup limits memory to .*, so swap.max_memory is")
        most = operator.status()["max_map_bytes"]
        self.assertTrue(4 << 20 < most < full["map_bytes"], most)
        eventually(lambda: most / 2 < operator.status()["map_bytes"] <= most, "maps to leave")

        self.limit("max")
        server.await_log("the cgroup no longer limits memory")
        self.assertEqual(operator.status()["max_map_bytes"], 0)

    def test_a_login_fits_after_more_maps_have_passed_than_the_limit_would_hold(self):
        if sanitizer():
            self.skipTest("a sanitizer has its own use of memory")
        for number in range(40):
            self.world.map(f"/plain{number}", field(200, 200))
        self.limit(128 << 20)
        server = self.serve_limited("tick=1s", "allocator.release_after=off")
        operator = server.operator()
        operator.ask(*(f"goto /plain{number}" for number in range(40)))
        eventually(lambda: operator.status()["rss_bytes"] < 64 << 20, "room for a login")
        self.assertEqual(operator.status()["loads"], 41)

    def test_a_reserve_that_a_reload_brings_is_left_room_for(self):
        self.limit(2048 << 20)
        self.configure("allocator: {reserve: 3MiB}")
        operator = self.serve_limited().operator()
        operator.ask("reload")
        before = operator.status()["max_map_bytes"]
        self.configure("allocator: {reserve: 33MiB}")
        operator.ask("reload")
        self.assertEqual(before - operator.status()["max_map_bytes"], 20 << 20)

    def test_a_limit_too_low_for_a_login_is_warned_of_and_a_setting_wins(self):
        self.limit(50 << 20)
        server = self.serve_limited()
        server.await_log("warning the cgroup limits memory to 50.0 MiB.*a login takes 64.0 MiB")
        server.stop()
        for setting, expected in (("off", 0), ("200MiB", 200 << 20)):
            server = self.serve_limited(f"swap.max_memory={setting}")
            self.assertEqual(server.operator().status()["max_map_bytes"], expected)
            server.stop()
            self.assertEqual(server.logged("cgroup"), [])
