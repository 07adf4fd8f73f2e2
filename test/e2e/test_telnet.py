"""The wire: line ends, negotiation, and clients as plain as `nc`."""

import socket

from support.case import BRISK, Case
from support.client import DO, DONT, IAC, WILL, WONT
from support.server import set_options

SB, SE, NOP = b"\xfa", b"\xf0", b"\xf1"
TERMINAL_TYPE, WINDOW_SIZE, COMPRESSION = b"\x18", b"\x1f", b"\x56"
HERE = "You are at /town 0,0."


class Lines(Case):
    def pipe(self, script):
        """Does as `nc -N` would: sends it all, closes its own half, and reads on."""
        client = self.serve().connect()
        client.send(script)
        client.socket.shutdown(socket.SHUT_WR)
        return client.last_words()

    def test_a_piped_script_runs_to_its_end(self):
        self.assertIn("You are at /town 4,3.", self.pipe("guest\neast 4\nsouth 3\nwhere"))

    def test_a_script_far_longer_than_the_queue_loses_no_line(self):
        remarks = [f"{number} {'x' * 500}" for number in range(200)]
        lines = self.pipe("guest\nview off\n" + "".join(f"say {text}\n" for text in remarks))
        self.assertEqual(lines[-len(remarks):], [f"You say: {text}" for text in remarks])

    def test_a_piped_script_can_make_a_character(self):
        lines = self.pipe("Ada\nsecret\nsecret\nwhere\nquit\nsay too late\n")
        self.assertEqual(lines[-2:], [HERE, "Goodbye."])

    def test_each_line_end_ends_exactly_one_line(self):
        server = self.serve()
        for number, end in enumerate(("\n", "\r\n", "\r\0", "\r")):
            with self.subTest(end):
                # A stray empty line would be taken for the repeated password.
                client = server.connect()
                client.send(end.join((f"Ada{number}", "secret", "secret", "")))
                client.expect(f"Welcome, Ada{number}.")
                self.assertNotIn(b"do not match", client.transcript)

    def test_a_line_may_come_a_byte_at_a_time_and_be_corrected(self):
        player = self.serve().player()
        for byte in b"\bwhi\bery\x7fe\r\n":
            player.send(bytes([byte]))
        self.assertEqual(player.ask(), [HERE])


class Negotiation(Case):
    def test_options_are_declined(self):
        client = self.serve().connect()
        client.send(IAC + WILL + WINDOW_SIZE + IAC + DO + COMPRESSION)
        client.expect(IAC + DONT + WINDOW_SIZE)
        client.expect(IAC + WONT + COMPRESSION)

    def test_telnets_own_bytes_are_no_part_of_a_command(self):
        noise = IAC + NOP + IAC + SB + TERMINAL_TYPE + b"\0xterm\r\n" + IAC + SE
        self.assertEqual(self.serve().player().ask(b"wh" + noise + b"ere"), [HERE])

    def test_the_escape_byte_is_never_passed_on_as_text(self):
        self.assertEqual(self.serve().player().ask(b"say " + IAC + IAC), ["You say: ÿ"])

    def test_compression_that_was_never_agreed_ends_the_connection(self):
        server = self.serve()
        player = server.player()
        player.send(IAC + SB + COMPRESSION + IAC + SE)
        self.assertEqual(player.last_words(), [])
        self.assertEqual(server.player().ask("who")[0], "1 player:")


class Listening(Case):
    def test_a_port_that_is_taken_is_a_failure_that_says_what_to_do(self):
        address = f"127.0.0.1:{self.serve().await_port()}"
        result = self.firebreak("serve", "--state", "other",
                                *set_options(*BRISK, f"listen.telnet={address}"), status=1)
        self.assertIn(f"cannot listen on {address}: address already in use", result.stderr)
