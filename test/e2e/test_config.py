"""The config file: its mistakes, its spellings and its defaults.

A reload names each key whose value differs, so it is how two files are compared here."""

import re

from support.case import ANY_PORT, Case
from support.config import keys_in
from support.program import SOURCE
from support.spellings import SPELLINGS
from support.world import field

UNCHANGED = ["reloaded; nothing has changed"]


class Mistakes(Case):
    def complaint(self, *arguments):
        return self.firebreak("serve", "--set", ANY_PORT, *arguments, status=2).stderr

    def test_each_gives_the_line_the_cause_and_the_nearest_choice(self):
        for text, line, cause, choice in (
            ("tick: 1s\nswap:\n  timeuot: 5s", 3, "swap.timeuot: unknown key", "`swap.timeout`"),
            ("alocator:\n  backend: pool", 1, "alocator: unknown key", "`allocator`"),
            ("swap:\n  backend: pool", 2, "swap.backend: unknown key", "`allocator.backend`"),
            ("allocator:\n  backend: jemaloc", 2, "unknown backend `jemaloc`", "`jemalloc`"),
            ("swap:\n  timeout: 60", 2, "`60` has no unit", "`60s`"),
            ("swap:\n  timeout: of", 2, "`of` is not a duration", "`off`"),
            ("swap:\n  max_memory: 5MiBs", 2, "has an unknown unit", "`5MiB`"),
            ("swap:\n  reset: onn", 2, "neither on nor off", "`on`"),
            ("swap:\n  max_objects: -5", 2, "`-5` is too small", "nearest valid value is 1"),
            ("swap:\n  max_objects: 5\n  max_objects_low: 9", 3, "is above", "value is 5"),
            ("listen:\n  telnet: 127.0.0.1:99999", 2, "has no port", "127.0.0.1:4000"),
            ("swap: 5s", 1, "this is a section", "`swap.timeout`"),
            ("world:\n  path: mapz", 2, "mapz/archetypes: No such file", "`maps`"),
            ("world:\n  start: {map: /twon}", 2, "there is no map `/twon`", "`/town`"),
        ):
            with self.subTest(text):
                self.configure(text)
                self.assertRegex(self.complaint(), rf"\Afirebreak: firebreak\.yaml:{line}: "
                                 rf".*{re.escape(cause)}.*{re.escape(choice)}.*\n\Z")

    def test_text_that_is_no_config_gives_its_line(self):
        for text, complaint in {
            "tick: 1s\ntick: 2s\n": ":2: tick: already set on line 1",
            "tick: [1s]\n": ":1: tick: expected a single value",
            "\ntick:1s\n": ":2: expected `key: value`",
            "swap:\n  reset: on\n timeout: 1s\n": ":3: did not find expected key",
            "tick: 1s\nstate: a\x01b\n": ":2: control characters are not allowed",
        }.items():
            with self.subTest(text):
                self.configure(text)
                self.assertIn(f"firebreak.yaml{complaint}", self.complaint())

    def test_a_missing_file_is_named(self):
        self.assertIn("absent.yaml: No such file or directory", self.complaint("-c", "absent.yaml"))

    def test_an_override_is_blamed_instead_of_the_file(self):
        self.configure("tick: 1s\n")
        self.assertIn("--set: tick: `fast` is not a duration", self.complaint("--set", "tick=fast"))

    def test_a_mistake_in_utf_16_has_its_line(self):
        for encoding in ("utf-16-le", "utf-16-be"):
            with self.subTest(encoding):
                self.configure("\ufefftick: 1s\r\n\r\ntick: 2s\r\n".encode(encoding))
                self.assertIn("firebreak.yaml:3: tick: already set on line 1", self.complaint())


class Meaning(Case):
    # No value is the default, so a line that got lost would show as a change.
    PLAIN = ("tick: 7ms\nworld:\n  start:\n    map: /café\n"
             "swap:\n  timeout: off\n  reset: off\n  max_memory: 64MiB\n")

    def start_with(self, contents, *arguments):
        self.world.map("/café", field(1, 1))
        self.configure(contents)
        return self.start_server(*arguments).operator()

    def test_is_the_same_however_the_file_was_saved(self):
        operator = self.start_with(self.PLAIN, "--set", ANY_PORT)
        files = {name: spell(self.PLAIN) for name, spell in SPELLINGS.items()}
        files["a value in Latin-1"] = self.PLAIN.encode("latin-1")
        files["UTF-16"] = self.PLAIN.encode("utf-16")
        files |= {word: self.PLAIN.replace("off", word) for word in ("Off", "OFF", "no", "false")}
        for name, contents in files.items():
            with self.subTest(name):
                self.configure(contents)
                self.assertEqual(operator.ask("reload"), UNCHANGED)

        self.configure("")
        self.assertEqual(operator.ask("reload"), [
            "reloaded; changed: world.start.map, tick, swap.timeout, swap.max_memory, swap.reset"])

    def test_the_command_line_wins_over_the_file(self):
        operator = self.start_with(self.PLAIN, "--set", ANY_PORT,
                                   "--set", "world.start={map: /town, x: 3, y: 4}")
        self.assertEqual(operator.where(), "/town 3,4")

    def test_paths_are_taken_from_the_folder_of_the_file(self):
        (self.folder / "etc").mkdir()
        (self.folder / "etc" / "other.yaml").write_text("world: {path: ../maps}\n")
        self.assertIn("1 map checked", self.firebreak("check", "-c", "etc/other.yaml").stdout)

    def test_the_shipped_file_gives_the_defaults(self):
        # A test must not take the default ports, so those defaults are looked up instead.
        shipped = (SOURCE / "firebreak.yaml").read_text()
        for listener, source in (("telnet", "config.c"), ("crossfire", "config.h"),
                                 ("http", "config.h")):
            address = re.search(rf"{listener}: (\S+)", shipped)[1]
            self.assertIn(f'"{address}"', (SOURCE / "server/config" / source).read_text())

        operator = self.start_with("", "--set", ANY_PORT)
        self.configure(shipped)
        self.assertEqual(operator.ask("reload"), UNCHANGED)

    def test_the_shipped_file_names_every_key(self):
        tables = "".join((SOURCE / file).read_text()
                         for file in ("server/config/config.c", "common/base/config_table.h"))
        keys = re.findall(r'\{"([\w.]+)",\s+(?:CONFIG_)?FIELD', tables)
        self.assertIn("swap.timeout", keys)
        self.assertCountEqual(keys_in((SOURCE / "firebreak.yaml").read_text()), keys)


class LogLevel(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/cellar", ["@."])
        self.configure("swap: {timeout: 5ms}\n")
        self.server = self.serve()
        self.operator = self.server.operator()

    def change_to(self, level):
        self.configure(f"swap: {{timeout: 5ms}}\nlog: {{level: {level}}}\n")
        self.assertEqual(self.operator.ask("reload"), ["reloaded; changed: log.level"])

    def test_loads_and_swaps_are_logged_only_at_debug(self):
        self.operator.ask("goto /cellar")
        self.operator.await_status(swaps_timeout=1)
        self.change_to("debug")
        self.operator.ask("goto /town")
        self.operator.await_status(swaps_timeout=2)
        self.server.stop()
        self.assertEqual([match[0] for match in self.server.logged(r"\w+ (loaded|swapped) [^:]*")],
                         ["debug loaded /town", "debug swapped out /cellar"])
        self.assertTrue(self.server.logged("info guest 1 joined"))

    def test_at_warning_only_trouble_is_logged(self):
        self.change_to("Warning")
        self.server.player()
        self.configure("log: {level: loud}\n")
        self.operator.ask("reload")
        self.server.stop()
        self.assertEqual(self.server.logged("guest 2|stopped"), [])
        self.assertIn("error reload failed", self.server.log[-1])
