"""The wire: line ends, negotiation, and clients as plain as `nc`."""

import socket

from support.case import BRISK, Case
from support.client import DO, DONT, IAC, WILL, WONT
from support.server import set_options

SB, SE, NOP = b"\xfa", b"\xf0", b"\xf1"
TERMINAL_TYPE, WINDOW_SIZE, COMPRESSION = b"\x18", b"\x1f", b"\x56"
GA, EOR, EC, EL, AYT = b"\xf9", b"\xef", b"\xf7", b"\xf8", b"\xf6"
ECHO, SUPPRESS_GO_AHEAD, END_OF_RECORD = b"\x01", b"\x03", b"\x19"
CHARACTER_MODE = IAC + DO + SUPPRESS_GO_AHEAD + IAC + DO + ECHO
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


class Editing(Case):
    def test_each_key_erases_what_it_should(self):
        player = self.serve().player()
        for typed in ("say né\x7fo", "say n€🐉\b\bo", "say ne\u0301\bo", b"say n\xe9\bo",
                      b"say n\xe9\xa9\b\bo", "quit\x15say no", "quit\x03say no",
                      "say oui ça \x17\x17no", b"say n\xc3\xa9" + IAC + EC + b"o",
                      b"quit" + IAC + EL + b"say no", "\x1b[Asay \x1bOD\x1b[1;5Cn\x1b[3~\x1b[[Ao",
                      "say no\x1b\b", "x" * 3000 + "\x15say no",
                      "say no" + "€" * 400 + "\b" * 400):
            with self.subTest(typed[:40]):
                self.assertEqual(player.ask(typed), ["You say: no"])

    def test_a_corrected_password_is_the_same_password(self):
        client = self.serve().connect()
        client.send("Ada\rsé\x7fesame\x1b[D\roops\x15sesame\r")
        client.expect("Welcome, Ada.")

    def test_in_character_mode_all_but_the_password_is_echoed(self):
        client = self.serve().connect()
        client.expect("Name: ")
        client.send(CHARACTER_MODE + "Ad漢\x7fa\r\0sesame\r\0sesame\r\0".encode())
        client.expect("Ad漢\b \b\b \ba\r\n")
        client.expect("\r\n> ")
        client.send("where\r\0")
        client.expect(f"where\r\n{HERE}\r\n> ")
        self.assertNotIn(b"sesame", client.transcript)
        self.assertNotIn(IAC + WONT + ECHO, client.transcript)

    def test_agreeing_to_hide_a_password_does_not_start_the_echo(self):
        client = self.serve().connect()
        client.send("Ada\r\n")
        client.expect(IAC + WILL + ECHO)
        client.send(IAC + DO + ECHO + b"sesame\r\nsesame\r\n")
        client.expect(IAC + WONT + ECHO)
        client.send(IAC + DONT + ECHO)
        self.assertEqual(client.ask("where"), [HERE])


class Prompts(Case):
    def test_the_mark_is_the_one_that_was_negotiated(self):
        server = self.serve()
        for asked, mark in ((b"", IAC + GA), (IAC + DONT + END_OF_RECORD, IAC + GA),
                            (IAC + DO + END_OF_RECORD, IAC + EOR),
                            (IAC + DO + SUPPRESS_GO_AHEAD, b""),
                            (IAC + DO + SUPPRESS_GO_AHEAD + IAC + DO + END_OF_RECORD, IAC + EOR)):
            with self.subTest(asked):
                client = server.connect()
                client.expect(IAC + WILL + END_OF_RECORD)
                client.expect(b"Name: " + IAC + GA)
                client.send(asked + b"guest\r\n")
                client.expect("\r\n> ")
                client.send("where\r\n")
                self.assertEqual(client.expect("\r\nYou are at"), mark)

    def test_a_notice_is_followed_by_the_prompt_and_what_was_typed(self):
        server = self.serve()
        listener, speaker = server.player(), server.player()
        listener.ask("colour off")
        listener.send(CHARACTER_MODE + b"whe")
        listener.expect("whe")
        speaker.ask("say one")
        listener.expect("\r\nguest 2 says: one\r\n> whe")
        listener.send("re\r\0")
        listener.expect(f"re\r\n{HERE}")

    def test_are_you_there_is_answered_and_the_line_is_kept(self):
        player = self.serve().player()
        player.send(b"whe" + IAC + AYT)
        player.expect("[the server is here]")
        player.send("re\r\n")
        player.expect(HERE)

    def test_a_farewell_has_no_prompt_after_it(self):
        client = self.serve("limits.login_timeout=20ms").connect()
        self.assertRegex(client.read_to_end(), rb"too long to log in\.\S*\r\n\Z")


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
