"""`firebreak ctl`, and the commands that look after the players and the server."""

import json
import os
import re
import resource
import shutil
import signal
import socket
import stat
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

from support import program
from support.case import Case
from support.client import DO, DONT, IAC, PASSWORD, WILL, WONT
from support.graphical import GraphicalClient
from support.waiting import PATIENCE, eventually
from support.world import field, thing, way

ECHO = b"\x01"
NEW = "a new secret"
NEVER_SAVE = "swap.checkpoint=1h"


class Ctl(Case):
    def ctl(self, *words, **options):
        """Runs a command that must work, and returns its lines."""
        result = self.firebreak("ctl", *words, **options)
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def refusal(self, *words, status=1, **options):
        result = self.firebreak("ctl", *words, status=status, **options)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def try_password(self, server, name, password):
        client = server.connect()
        client.answer("Name: ", name)
        client.answer("Password: ", password)
        return client

    def fill_disk(self, server):
        _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, hard))


class Socket(Ctl):
    def setUp(self):
        super().setUp()
        self.socket = self.folder / "state" / "control.socket"

    def connect(self):
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.connect(str(self.socket))
        client.settimeout(PATIENCE)
        return client

    def test_with_no_server_it_says_so_and_makes_nothing(self):
        self.assertIn("no server is running on the state folder state",
                      self.refusal("who", "--state", "state"))
        self.assertFalse(self.socket.parent.exists())

    def test_it_goes_with_the_server_and_a_stale_one_is_replaced(self):
        server = self.serve()
        self.assertEqual(stat.S_IMODE(self.socket.stat().st_mode), 0o600)
        server.kill()
        self.assertIn("no server is running", self.refusal("who"))
        self.firebreak("store", "backup", "world.bak")
        self.firebreak("store", "restore", "world.bak")
        server = self.serve()
        self.assertIn("in use by another server", self.firebreak("serve", status=1).stderr)
        self.assertEqual(self.ctl("who"), ["0 players:"])
        server.stop()
        self.assertFalse(self.socket.exists())

    def test_a_long_path_works_from_a_bare_environment(self):
        state = self.folder / ("long " * 40)
        self.serve(f"state={state}")
        self.assertEqual(self.ctl("--state", state, "who", launcher=["env", "-u", "HOME"]),
                         ["0 players:"])

    def test_another_file_is_left_alone_and_a_reload_makes_the_socket_again(self):
        self.socket.parent.mkdir()
        self.socket.write_text("mine")
        server = self.serve()
        server.await_log("warning cannot make state/control.socket.*another file has that name")
        self.assertEqual(self.socket.read_text(), "mine")
        for _ in range(2):
            self.socket.unlink()
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: program.run("ctl", "who", cwd=self.folder).returncode == 0, "ctl")

    def test_another_user_is_refused_whatever_the_modes_are(self):
        if os.geteuid() != 0 or program.sanitizer():
            self.skipTest("it needs root, and a program that runs wherever it is copied")
        self.serve()
        self.folder.chmod(0o755)
        command = ["setpriv", "--reuid=4321", shutil.copy(program.command()[-1], self.folder),
                   "ctl", "--state", "state", "shutdown"]
        for file in (self.socket.parent, self.socket, self.folder):
            result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(result.returncode, 1)
            self.assertIn("the server's user and root", result.stderr)
            file.chmod(0o777)
        self.assertEqual(self.ctl("who"), ["0 players:"])

    def test_neither_a_full_server_nor_silent_clients_keep_it_out(self):
        self.serve("limits.connections=1").player("Ada")
        for _ in range(4):
            self.connect()
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(lambda _: self.ctl("who")[0], range(8))
        self.assertEqual(list(answers), ["1 player:"] * 8)

    def test_nor_do_clients_that_gave_up_waiting_for_the_disk(self):
        if program.sanitizer():
            self.skipTest("a sanitizer must be the first library")
        program.build_library("slow_disk.c", self.folder / "slow.so")
        self.serve(NEVER_SAVE, launcher=["env", "LD_PRELOAD=./slow.so"]).player("Ada")
        (self.folder / "stall").touch()
        self.addCleanup((self.folder / "stall").unlink)
        for _ in range(4):
            with self.connect() as client:
                client.sendall(b"unban Ada\n")
        self.assertEqual(self.ctl("who")[0], "1 player:")

    def test_a_command_outlasts_its_client_but_half_a_line_is_not_run(self):
        server = self.serve()
        ada = server.player("Ada")
        for line in (b"shutdown", b"password Ada\n", b"x" * 2000, b"ban Ada\n"):
            client = self.connect()
            client.sendall(line)
            client.close()
        self.assertEqual(ada.last_words()[-1], "An operator has banned you.")
        self.assertEqual(self.ctl("unban", "Ada"), ["Ada is not banned."])
        server.player("Ada")

    def test_an_answer_may_be_longer_than_a_socket_holds(self):
        paths = [f"/{'deep/' * 90}{number}" for number in range(600)]
        for path in paths:
            self.world.map(path, ["@"])
        operator = self.serve("tick=1ms", "swap.timeout=off").operator()
        operator.ask(*(f"goto {path}" for path in paths))
        self.assertEqual([line.split()[0] for line in self.ctl("maps")[1:-2]], sorted(paths))


class Commands(Ctl):
    def test_each_that_help_lists_runs_and_the_others_need_a_character(self):
        server = self.serve()
        offered = [line.split()[0] for line in self.ctl("help")]
        for name in re.findall(r"^  (\w+),? ", "\n".join(server.operator().ask("help")), re.M):
            if name not in offered:
                self.assertIn("needs a character in the world", self.refusal(name))
            elif name != "shutdown":
                result = program.run("ctl", name, cwd=self.folder)
                self.assertRegex(result.stderr, "Usage: |Name a map" if result.returncode else "^$")

        script = ('. "$0"; COMP_WORDS=(firebreak ctl --state x ""); COMP_CWORD=4; '
                  '_firebreak firebreak; echo "${COMPREPLY[*]}"')
        completed = subprocess.check_output(
            ["bash", "-c", script, program.SOURCE / "server/cli/completion.bash"], text=True)
        self.assertCountEqual(completed.split(), offered)

    def test_the_status_says_whether_it_worked(self):
        self.world.map("/old hall", ["@"])
        self.configure("")
        server = self.serve()
        operator = server.operator()
        self.assertEqual(json.loads(self.ctl("status", "json")[0])["players"], 1)
        self.assertIn("Did you mean `status`?", self.refusal("stauts"))
        self.assertIn("Too many words", self.refusal("who", "Ada"))
        self.assertIn("one line", self.refusal("who\nshutdown", status=2))
        self.assertIn("is in use", self.refusal("swap", "/town"))
        for command in ("reset", "mapinfo"):
            self.assertIn("There is no map /twon.", self.refusal(command, "/twon"))

        operator.ask("goto /old hall", "create apple", "drop apple", "goto /town")
        self.assertEqual(self.ctl("swap", "/old hall"), ["/old hall has been swapped out."])
        self.assertRegex(self.ctl("maps", "stored")[1], r"^/old hall +1 +\d+[hm]")
        self.assertEqual(self.ctl("reset", "old", "hall"), ["/old hall has been reset."])
        self.assertEqual(len(self.ctl("maps", "stored")), 2)
        self.assertEqual(self.ctl("reset", "/town"), ["/town has been reset."])
        operator.ask("where")
        self.world.write("/town", "arch map\nwidth")
        self.assertIn("/town stays as it is", self.refusal("reset", "/town"))

        self.configure("swap: {timeout: soon}\n")
        self.assertIn("reload failed", self.refusal("reload", "--state", "state"))

    def test_a_broken_file_is_not_reset_even_if_nobody_is_on_its_map(self):
        self.world.map("/hall", ["@"])
        text = self.world.file("/hall").read_text()
        operator = self.serve().operator()
        operator.ask("goto /hall", "create apple", "drop apple", "goto /town", "goto /nowhere")
        self.world.write("/hall", "arch map\nwidth")
        self.assertIn("/hall stays as it is", self.refusal("reset", "/hall"))
        self.world.write("/hall", text)
        operator.ask("goto /hall")
        self.assertIn("apple", operator.underfoot())
        self.firebreak("ctl", "mapinfo", "/nowhere", status=1)

    def test_a_commands_words_may_begin_with_a_dash(self):
        player = self.serve().player()
        self.ctl("announce", "-h", "is", "-5", "--state", "state")
        player.expect("Announcement: -h is -5")

    def test_an_announcement_reaches_every_map_and_front(self):
        self.world.map("/cellar", ["@"])
        server = self.serve("listen.crossfire=127.0.0.1:0")
        operator, graphical = server.operator(), GraphicalClient(server)
        self.addCleanup(graphical.close)
        graphical.log_in()
        operator.ask("goto /cellar")
        self.assertEqual(self.ctl("announce", "--", "it is", "-5", "outside"),
                         ["Announced to 2 players."])
        self.assertEqual(operator.ask(), ["Announcement: it is -5 outside"])
        graphical.until(lambda: "Announcement: it is -5 outside" in graphical.messages)

    def test_characters_are_sorted_by_what_they_own_and_by_their_visits(self):
        self.world.map("/town", field(5, 1), way("stairs", 0, 0, "/home", unique=1))
        self.world.map("/home", ["@"], thing("book", msg="end"))
        server = self.serve(NEVER_SAVE)
        bob = server.operator("Bob")
        bob.ask("apply", "create apple 3", "drop all", "recall")
        bob.quit()
        self.ctl("swap", "/~bob/home")
        ada = server.operator("Ada")
        ada.ask("apply", "get book", "create pebble")
        server.player("cy")
        ada.quit()

        def listed(*column):
            return [line.split() for line in self.ctl("characters", *column)[1:-1]]

        self.assertEqual([(row[0], *row[2:]) for row in listed()],
                         [("Ada", "2", "0"), ("Bob", "0", "3"), ("cy", "0", "0")])
        self.assertEqual([[row[0] for row in listed(column)] for column in ("stores", "visit")],
                         [["Bob", "Ada", "cy"], ["cy", "Ada", "Bob"]])
        before = listed("carries")[:2]
        self.assertRegex(before[0][1], r"^20\d\d-\d\d-\d\dT\d\d:\d\dZ$")
        server.kill()
        self.serve()
        self.assertEqual(listed("carries")[:2], before)


class Passwords(Ctl):
    def setUp(self):
        super().setUp()
        self.server = self.serve(NEVER_SAVE, "listen.crossfire=127.0.0.1:0")
        self.ada = self.server.player("Ada")

    def test_a_new_one_is_on_disk_when_ctl_says_so(self):
        self.assertEqual(self.ctl("password", "ada", stdin=f"{NEW}\n"),
                         ["The password of Ada is changed."])
        self.server.kill()
        server = self.serve()
        self.try_password(server, "Ada", NEW).expect("Welcome, Ada.")
        self.try_password(server, "Ada", PASSWORD).expect("Wrong password.")

    def test_it_is_not_logged(self):
        self.ctl("password", "Ada", stdin=NEW)
        self.server.stop()
        self.assertEqual(len(self.server.logged("changes the password of Ada")), 1)
        self.assertEqual(self.server.logged(NEW), [])

    def test_one_that_cannot_be_typed_is_refused(self):
        self.assertIn("control", self.refusal("password", "Ada", stdin="a\x7fb", status=2))
        self.assertEqual(self.ada.go("password", PASSWORD, "x" * 2000, "x" * 2000), "/town 0,0")

    def test_a_terminal_asks_twice_and_shows_nothing(self):
        terminal = self.terminal("ctl", "password", "Ada")
        for question in ("New password: ", "Repeat password: "):
            terminal.expect(question)
            self.assertFalse(terminal.modes()[3] & termios.ECHO)
            terminal.send(f"{NEW}\n")
        self.assertEqual(terminal.wait(), 0)
        self.assertNotIn(NEW.encode(), terminal.transcript)
        self.try_password(self.server, "Ada", NEW).expect("Welcome, Ada.")

    def test_none_is_taken_from_the_command_line_or_left_empty(self):
        self.assertNotIn("secret", self.refusal("password", "Ada", "secret"))
        self.assertIn("cannot be empty", self.refusal("password", "Ada", status=2))
        self.assertEqual(self.ada.ask("password secret"),
                         ["Type `password` alone, and answer its questions."])
        self.assertEqual(self.server.player().ask("password"), ["A guest has no password."])
        self.server.player("Ada")

    def test_a_player_changes_their_own_with_the_old_one(self):
        for answers, outcome in ((("wrong", NEW, NEW), "Wrong password, so it stays as it is."),
                                 ((PASSWORD, NEW, "typo"), "Those do not match"),
                                 (("", "", ""), "It cannot be empty"),
                                 ((PASSWORD, NEW, NEW), "The password of Ada is changed.")):
            self.assertIn(outcome, self.ada.ask("password", *answers)[-1])
        self.assertNotIn(NEW.encode(), self.ada.transcript)
        self.try_password(self.server, "Ada", NEW).expect("Welcome, Ada.")

    def test_telnet_is_told_to_hide_the_typing(self):
        client = self.server.connect()
        client.answer("Name: ", "Ada")
        for question, answers in (("Password", f"{PASSWORD}\r\n"),
                                  ("Old password", f"{PASSWORD}\r\n{NEW}\r\n{NEW}\r\n")):
            client.expect(IAC + WILL + ECHO + question.encode())
            client.send(IAC + DO + ECHO + answers.encode())
            client.expect(IAC + WONT + ECHO)
            client.send(IAC + DONT + ECHO + b"password\r\n")
        self.assertIn(b"is changed", client.transcript)

    def test_a_graphical_client_is_asked_with_hidden_input(self):
        client = GraphicalClient(self.server)
        self.addCleanup(client.close)
        client.log_in("Ada", PASSWORD)
        client.tell(b"ncom \0\0\0\0\0\0password")
        for question, answer in (("Old", PASSWORD), ("New", NEW), ("Repeat", NEW)):
            self.assertEqual(client.await_packet("query").decode(), f"4 {question} password: ")
            client.tell(f"reply {answer}")
        client.until(lambda: "The password of Ada is changed." in client.messages)
        self.assertEqual(client.command("where")[-1], "You are at /town 0,0.")


class Bans(Ctl):
    def test_a_kicked_player_may_come_back(self):
        server = self.serve()
        ada, guest = server.player("Ada"), server.player()
        self.assertEqual(self.ctl("kick", "ada"), ["Ada is disconnected."])
        self.assertEqual(ada.last_words()[-1], "An operator has disconnected you.")
        self.assertIn("Nobody called `Ada` is playing", self.refusal("kick", "Ada"))
        self.assertIn("you can only `kick`", self.refusal("ban", "guest 1"))
        self.assertEqual(server.operator("Ada").ask("kick guest 1", "kick Ada", "ban Ada"), [
            "guest 1 is disconnected.", "That is you. To leave, `quit`.",
            "You cannot ban yourself."])
        guest.last_words()

    def test_a_ban_outlasts_a_crash_and_loses_nothing(self):
        server = self.serve(NEVER_SAVE)
        server.operator("Ada").ask("create apple")
        server.player("Bob").quit()
        for name in ("Ada", "Bob"):
            self.assertEqual(self.ctl("ban", name), [f"{name} is banned."])
        server.kill()
        server = self.serve(NEVER_SAVE)
        for name in ("Ada", "Bob"):
            self.assertEqual(self.try_password(server, name, PASSWORD).last_words()[-1],
                             f"An operator has banned {name}.")
        self.ctl("unban", "Ada")
        server.kill()
        self.assertEqual(self.serve().player("Ada").inventory(), ["apple"])
        self.assertEqual([line.endswith(" banned") for line in self.ctl("characters")[1:-1]],
                         [False, True])

    def test_what_cannot_be_saved_has_not_worked(self):
        server = self.serve()
        server.player("Ada")
        self.fill_disk(server)
        self.assertIn("a restart will undo that", self.refusal("ban", "Ada"))
        self.assertIn("a restart will undo that", self.refusal("password", "Ada", stdin=NEW))
        self.assertIn("could not save the last changes", self.refusal("shutdown"))
        server.wait(1)


class Shutdown(Ctl):
    def test_it_returns_when_the_state_folder_is_free(self):
        server = self.serve(NEVER_SAVE)
        server.operator("Ada").ask("create apple")
        self.assertEqual(self.ctl("shutdown"), ["The server has stopped, and everything is saved."])
        self.assertEqual(self.serve().player("Ada").inventory(), ["apple"])
        server.wait()

    def test_a_countdown_is_heard_and_can_be_cancelled_or_replaced(self):
        server = self.serve()
        ada = server.player("Ada")
        for words in ("5", "soon", "cancel"):
            self.refusal("shutdown", words)
        self.assertEqual(self.ctl("shutdown", "2h"), ["The server shuts down in 2 hours."])
        self.assertEqual(ada.ask(), ["The server shuts down in 2 hours."])
        self.assertIn("The server shuts down in", " ".join(server.connect().log_in("guest")))
        self.assertEqual(self.ctl("shutdown", "cancel"), ["The shutdown is cancelled."])
        self.assertEqual(ada.ask(), ["The shutdown is cancelled."])
        self.ctl("shutdown", "2h")
        self.ctl("shutdown", "200ms")
        self.assertEqual(ada.last_words()[-2:],
                         ["The server shuts down in 1 second.", "The server is shutting down."])
        server.wait()
