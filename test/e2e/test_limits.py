"""Clients that ask too much, and maps that are too large."""

import contextlib
import os
import re
import resource
import select
import socket

from support.case import Case
from support.client import DO, IAC, PASSWORD
from support.program import capped, sanitizer
from support.waiting import eventually
from support.world import field, map_text, thing

TOO_LONG = "That line is too long: the limit is 1024 bytes."
MIB = 1 << 20
EVERY_LISTENER = "listen={telnet: '127.0.0.1:0', crossfire: '127.0.0.1:0', http: '127.0.0.1:0'}"


class Connections(Case):
    def test_a_line_over_the_limit_is_refused_whole(self):
        player = self.serve().player()
        longest = "x" * (1024 - len("say "))
        self.assertEqual(player.ask(f"say {longest}", f"say {longest}x", "e " * MIB, "where"),
                         [f"You say: {longest}", TOO_LONG, TOO_LONG, "You are at /town 0,0."])

    def test_so_is_a_name(self):
        client = self.serve().connect()
        client.answer("Name: ", "x" * 2000)
        client.expect(TOO_LONG)
        client.log_in("guest")

    def test_a_full_server_turns_newcomers_away_until_somebody_leaves(self):
        server = self.serve("limits.connections=2")
        first, _ = server.player("Ada"), server.player("Bob")
        self.assertEqual(server.connect().last_words(),
                         ["The server is full. Please try again later."])
        first.quit()
        self.assertEqual(server.player().ask("who")[0], "2 players:")

    def test_a_guest_gives_way_to_a_character_and_not_to_a_guest(self):
        server = self.serve("limits.connections=2", "limits.login_timeout=1h")
        operator, guest = server.operator(), server.player()
        late = server.connect()
        late.answer("Name: ", "guest")
        self.assertEqual(late.last_words()[-1], "The server is full. Please try again later.")
        for _ in range(10):
            server.connect().expect("Name: ")
        self.assertEqual(guest.where(), "/town 1,0")

        server.player("Ada")
        self.assertIn("somebody else needs your place", guest.last_words()[-1])
        self.assertEqual(operator.ask("who")[0], "2 players:")

    def test_those_who_never_log_in_cannot_keep_a_player_out(self):
        server = self.serve("limits.connections=2")
        oldest, newer = server.connect(), server.connect()
        newer.expect("Name: ")
        self.assertEqual(server.player().where(), "/town 0,0")
        self.assertEqual(oldest.last_words()[-1], "The server is full.")

    def test_logging_in_has_a_time_limit_and_playing_has_none(self):
        server = self.serve()
        operator = server.operator()
        self.configure("limits: {login_timeout: 50ms}\n")
        operator.ask("reload")
        stranger = server.connect()
        stranger.send("Ada\r\n")
        self.assertEqual(stranger.last_words()[-1], "You took too long to log in.")
        self.assertEqual(operator.where(), "/town 0,0")

    def test_refused_connections_cannot_use_up_the_files_that_maps_need(self):
        files = 128
        self.world.map("/cellar", ["@"])
        server = self.serve("limits.connections=1", launcher=["prlimit", f"--nofile={files}"])
        operator = server.operator()
        for _ in range(2 * files):
            server.connect().expect("The server is full.")
        self.assertLess(len(os.listdir(f"/proc/{server.process.pid}/fd")), files)
        self.assertEqual(operator.go("goto /cellar"), "/cellar 0,0")

    def test_nor_can_connections_of_all_kinds_together(self):
        self.world.map("/cellar", ["@"])
        for files in (128, 64, 56):
            with self.subTest(files=files):
                server = self.serve(EVERY_LISTENER, launcher=["prlimit", f"--nofile={files}"])
                operator = server.operator()
                for name in ("http", "crossfire", "telnet"):
                    port = int(server.await_log(rf"listening {name} 127\.0\.0\.1:(\d+)$")[1])
                    for _ in range(files):
                        caller = self.enterContext(socket.create_connection(("127.0.0.1", port)))
                        if name != "http":
                            self.assertTrue(caller.recv(1))
                self.assertLess(len(os.listdir(f"/proc/{server.process.pid}/fd")), files - 8)
                self.assertEqual(operator.go("goto /cellar"), "/cellar 0,0")
                server.close()

    def test_too_few_files_for_any_player_is_refused_at_the_start(self):
        result = self.firebreak("serve", "--set", EVERY_LISTENER, status=1,
                                launcher=["prlimit", "--nofile=36"])
        self.assertIn("the limit of 36 open files leaves none for players", result.stderr)

    def test_a_password_that_there_is_no_memory_to_check_is_not_wrong(self):
        if sanitizer():
            self.skipTest("a sanitizer cannot run under a limit on address space")
        # A thread that makes an arena maps 64 MiB more for a moment, which must not be measured.
        server = self.serve(launcher=["env", "MALLOC_ARENA_MAX=1"])
        server.player("Ada").quit()
        pid, unlimited = server.process.pid, resource.RLIM_INFINITY
        with open(f"/proc/{pid}/statm") as statm:
            size = int(statm.read().split()[0]) * resource.getpagesize()
        resource.prlimit(pid, resource.RLIMIT_AS, (size + 40 * MIB, unlimited))
        client = server.connect()
        for _ in range(3):
            client.answer("Name: ", "Ada")
            client.answer("Password: ", PASSWORD)
            client.expect("The server is out of memory, and cannot check your password.")
        server.await_log("error cannot check the password of Ada .* out of memory", 3)
        self.assertFalse(server.logged("wrong password"))
        resource.prlimit(pid, resource.RLIMIT_AS, (unlimited, unlimited))
        client.log_in("Ada")


class Crowds(Case):
    def test_with_no_time_to_spare_everybody_still_hears_everything(self):
        server = self.serve("tick=1ms")
        crowd = [server.player() for _ in range(60)]
        for number, player in enumerate(crowd):
            player.send(f"say word {number}.\r\n")
        for player in crowd:
            heard = b"".join(player.expect(".") for _ in crowd)
            self.assertEqual(sorted(map(int, re.findall(rb"word (\d+)", heard))), list(range(60)))


class Floods(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.bystander = self.server.operator()
        self.rogue = self.server.player()
        self.rogue.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        self.sent = 0

    def flood(self, message):
        """Sends without reading until the server takes no more for ten ticks, or hangs up.
        Returns whether it hung up."""
        batch = message * (65536 // len(message))
        room = select.poll()
        room.register(self.rogue.socket, select.POLLOUT)
        while self.sent < 256 * MIB:
            if not room.poll(0):
                self.bystander.await_count("ticks", 10)
            if not room.poll(0):
                return False
            try:
                self.sent += self.rogue.socket.send(batch[self.sent % len(message):])
            except ConnectionError:
                return True
        self.fail("the server takes input without limit")

    def check_the_bystander_plays_on(self):
        self.assertEqual(self.bystander.go("south 4"), "/town 0,4")

    def test_commands_whose_answers_are_never_read(self):
        self.flood(b"look\n")
        self.check_the_bystander_plays_on()

    def test_steps(self):
        self.flood(b"e\nw\n")
        self.check_the_bystander_plays_on()

    def test_one_who_floods_with_no_answer_and_hangs_up_is_soon_gone(self):
        self.flood(b"e\nw\n")
        self.rogue.socket.setblocking(False)
        with contextlib.suppress(BlockingIOError):  # Closing on unread output would send a reset.
            while self.rogue.socket.recv(MIB):
                pass
        self.rogue.close()
        self.bystander.await_status(players=1)

    def test_negotiations_whose_answers_are_never_read(self):
        eventually(lambda: self.flood(IAC + DO + b"\x18"), "the rogue to be dropped")
        self.check_the_bystander_plays_on()

    def test_commands_are_paced(self):
        before = self.bystander.status()["ticks"]
        self.assertEqual(len(self.rogue.ask(*["where"] * 2000)), 2000)
        self.assertGreater(self.bystander.status()["ticks"] - before, 20)


class LargeMaps(Case):
    def check(self, *options, status):
        return self.firebreak("check", "/vast", *options, status=status,
                              launcher=capped(cpu_seconds=5, mebibytes=512)).stdout

    def refusal(self, text):
        self.world.write("/vast", text)
        return self.check(status=1)

    def test_an_area_over_the_limit_is_refused(self):
        self.assertRegex(self.refusal("arch map\nwidth 30000\nheight 30000\nend\n"),
                         r"maps/vast:\d: error: 30000 by 30000 is too large")

    def test_nesting_over_the_limit_is_refused(self):
        self.assertIn("maps/vast:105: error: objects are nested more than 100 deep",
                      self.refusal(map_text([" "], "arch sack\n" * 500_000, "end\n" * 500_000)))

    def test_a_line_over_the_limit_is_refused(self):
        self.assertIn("maps/vast:6: error: the line is longer than",
                      self.refusal(map_text([" "], thing("sack", name="x" * 4 * MIB))))

    def test_a_file_over_the_limit_is_refused(self):
        self.world.map("/vast", ["."])
        os.truncate(self.world.file("/vast"), 1 << 30)
        self.assertIn("error: the file is larger than the limit", self.check(status=1))

    def test_a_map_ten_times_the_largest_published_loads_under_the_cap(self):
        self.world.map("/vast", field(552, 552))
        self.assertIn("/vast\t552\t552\t304704\t304704\n", self.check("--census", status=0))


class TallPile(Case):
    """Anything quadratic in 100,000 items would run into the cap on time."""

    COUNT = 100_000

    def pile(self, x):
        return [thing("pebble", x, name=f"stone {number}") for number in range(self.COUNT)]

    def setUp(self):
        super().setUp()
        self.world.map("/quarry", field(2, 1), *self.pile(x=0))
        server = self.serve("swap.checkpoint=1h", launcher=capped(cpu_seconds=10))
        self.operator = server.operator()
        self.operator.ask("goto /quarry")

    def test_is_moved_swapped_and_comes_back_in_order(self):
        self.assertEqual(self.operator.ask("get all")[-1], "You pick up 99900 more things.")
        self.assertEqual(self.operator.ask("east", "drop all")[-1], "You drop 99900 more things.")
        self.operator.ask("goto /town", "swap /quarry")
        self.world.map("/expected", field(2, 1), *self.pile(x=1))
        # assertEqual() would take minutes to describe a difference.
        self.assertTrue(self.stored("/quarry") == self.firebreak("cat", "/expected").stdout)

        self.operator.ask("goto /quarry 1 0", "swap /town")
        self.assertEqual(self.operator.status()["objects"], self.COUNT + 3)
        pile = self.operator.underfoot()
        self.assertEqual((pile[0], pile[-1]), ("stone 99999", "and 99001 more"))
