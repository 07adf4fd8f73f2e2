"""`firebreak play`, fed from a pipe and typed at on a terminal."""

import re
import signal

from support.case import BRISK, Case
from support.client import Client
from support.program import DEBIAN_WORLD
from support.server import set_options
from support.world import field, thing

PLAY = ("play", *set_options(*BRISK))
UP, LEFT, BACKSPACE = "\x1b[A", "\x1b[D", "\x7f"
CTRL_A, CTRL_C, CTRL_D, CTRL_U = "\x01", "\x03", "\x04", "\x15"


class OnAPipe(Case):
    def test_runs_the_script_as_an_operator_and_prints_plain_text(self):
        output = self.firebreak(*PLAY, stdin="goto /town 1 2\neast 2\nwhere\nlook").stdout
        self.assertIn("\nYou are at /town 3,2.\n", output)
        self.assertIn("\nUnderfoot:\n  floor\n", output)
        self.assertNotIn("\x1b", output)

    def test_keeps_the_place_and_the_things_for_next_time(self):
        self.firebreak(*PLAY, stdin="create apple\nsouth 2\nquit\n")
        output = self.firebreak(*PLAY, stdin="where\ninventory\n").stdout
        self.assertIn("You are at /town 0,2.\nYou carry 0.2 kg:\n  apple\n", output)

    def test_no_byte_that_is_typed_holds_up_later_commands(self):
        # To telnet, the first pair would begin a negotiation that never ends.
        junk = [b"\xff\xfa", b"\xff\xfd\x01", b"\x1b[", *(bytes([each]) for each in range(256))]
        script = b"".join(each + b"\nwhere\n" for each in junk).decode(errors="surrogateescape")
        output = self.firebreak(*PLAY, stdin=script).stdout
        self.assertEqual(output.count("You are at /town "), len(junk))
        self.assertNotRegex(output, "[\0-\t\v-\x1f\udc80-\udcff]")


class OnATerminal(Case):
    def play(self, **options):
        self.world.map("/town", field(5, 1), thing("apple"))
        terminal = self.terminal(*PLAY, **options)
        terminal.expect("Underfoot:")
        terminal.await_editor()
        return terminal

    def enter(self, terminal, keys, answer):
        terminal.send(keys + "\r")
        terminal.expect(answer)
        terminal.await_editor()

    def check_ends_well(self, end):
        terminal = self.play()
        self.enter(terminal, "get apple", "You pick up: apple.")
        end(terminal)
        self.assertEqual(terminal.wait(), 0)
        self.assertEqual(terminal.modes(), terminal.modes_at_start)
        self.assertIn("\n  apple\n", self.firebreak(*PLAY, stdin="inventory\n").stdout)

    def test_quit_saves_and_restores_the_terminal(self):
        self.check_ends_well(lambda terminal: terminal.send("quit\r"))

    def test_ctrl_d_saves_and_restores_the_terminal(self):
        self.check_ends_well(lambda terminal: terminal.send(CTRL_D))

    def test_ctrl_c_saves_and_restores_the_terminal(self):
        self.check_ends_well(lambda terminal: terminal.send("half a li" + CTRL_C))

    def test_a_hangup_saves_and_restores_the_terminal(self):
        self.check_ends_well(lambda terminal: terminal.process.send_signal(signal.SIGHUP))

    def test_lines_can_be_edited_and_recalled(self):
        terminal = self.play()
        self.enter(terminal, f"junk{CTRL_U}ay crt{LEFT}{BACKSPACE}a{CTRL_A}s", "You say: cat")
        self.enter(terminal, "say süß", "You say: süß")
        self.enter(terminal, f"{UP}{UP}s", "You say: cats")
        terminal.send(CTRL_D)
        self.assertEqual(terminal.wait(), 0)

    def test_a_character_that_is_broken_off_does_not_swallow_enter(self):
        terminal = self.play()
        terminal.send(b"where\xc3\r")
        terminal.expect("You are at /town 0,0.")

    def test_scorn_can_be_walked(self):
        terminal = self.terminal(*PLAY, "--world", DEBIAN_WORLD)
        terminal.expect("and others further off")
        terminal.expect("Underfoot:")
        terminal.await_editor()
        self.enter(terminal, "south 14", "Underfoot:")
        self.enter(terminal, "where", "You are at /world/world_105_116 5,1.")
        self.assertNotIn(b"\0", terminal.transcript)

    def test_others_can_join_and_their_words_do_not_spoil_the_line_being_typed(self):
        terminal = self.play()
        terminal.send("say wel")
        terminal.expect("wel")
        visitor = Client(int(re.search(rb"listening telnet \S+:(\d+)", terminal.transcript)[1]))
        self.addCleanup(visitor.close)
        visitor.log_in("guest")
        visitor.ask("say hello")
        terminal.expect("guest 1 says: hello")
        terminal.expect("> say wel")
        self.enter(terminal, "come", "You say: welcome")
        visitor.expect("The operator says: welcome")

        terminal.send(CTRL_D)
        self.assertEqual(terminal.wait(), 0)
        self.assertNotIn(b"joined from", terminal.transcript)
        self.assertIn("guest 1 joined from", (self.folder / "state" / "firebreak.log").read_text())

    def test_colours_give_way_to_no_color(self):
        for environment, coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
            terminal = self.play(environment=environment)
            terminal.send(CTRL_D)
            self.assertEqual(terminal.wait(), 0)
            self.assertEqual(b"\x1b[38;5;" in terminal.transcript, coloured)
