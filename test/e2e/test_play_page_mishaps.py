"""The play page on small screens, with a connection that fails, and between two people."""

from support.case import Case
from support.client import PASSWORD
from support.page import DESKTOP, SERVER_DOWN, Page, Screen
from support.web import ANY_HTTP_PORT, Web
from support.world import field, thing

# Upright and sideways, and then what an on-screen keyboard leaves of each.
PHONES = [Screen(width, height, touch=True) for width, height in (
    (320, 568), (568, 320), (360, 640), (667, 375), (360, 740), (844, 390),
    (320, 270), (568, 140), (360, 340), (844, 180))]

# Whether nothing hides the bottom left corner of the element.
IS_IN_SIGHT = """(element => {
    const box = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(box.left + 4, box.bottom - 4));
})(document.querySelector(arguments[0]))"""

# Lets a test break the network. The server is not told, as when a phone loses its signal.
BREAKABLE_NETWORK = """{
    const Real = WebSocket;
    let socket, isBroken = false;
    const fail = () => {
        socket.close = () => {};
        socket.onclose?.({code: 1006});
    };
    window.WebSocket = Object.assign(function (url) {
        return socket = isBroken ? {close() {}} : new Real(url);
    }, {OPEN: Real.OPEN});
    window.setBroken = value => {
        isBroken = value;
        fail();
    };
}"""


class Mishaps(Case):
    def open(self):
        self.world.map("/town", field(50, 5), thing("apple"),
                       thing("sack", name="bag", holding=[thing("key")]),
                       thing("sack", name="chest", no_pick=1,
                             holding=[thing("sack", name="purse", holding=[thing("coin")])]),
                       tile_path_2="/town", tile_path_4="/town")
        self.server = self.serve(ANY_HTTP_PORT, "tick=50ms")
        self.web = Web(self.server)
        self.page = Page(self)
        self.page.devtools("Page.addScriptToEvaluateOnNewDocument", source=BREAKABLE_NETWORK)
        self.page.open(self.web.url + "play")
        self.page.await_text("#question", "Name:")
        return self.page

    def answer(self, question, text):
        self.page.await_text("#question", question)
        self.page.type(text)

    def send(self, line):
        self.page.click("#command")
        self.page.devtools("Input.insertText", text=line)
        self.page.press("Enter")

    def await_state(self, state):
        self.page.await_text("#connection", f"^{state}$")

    def break_network(self):
        self.page.evaluate("setBroken(true)")
        self.await_state("reconnecting")

    def mend_network(self):
        self.page.evaluate("setBroken(false)")

    def pass_by(self, words):
        other = self.server.player()
        other.ask(f"say {words}")
        other.quit()

    def field(self):
        """The type and the text of what has the focus."""
        return self.page.evaluate("[document.activeElement.type, document.activeElement.value]")

    def test_small_screens_things_and_walks(self):
        page = self.open()
        page.click("#guest")
        page.await_text("#floor", "apple")
        self.assertRegex(page.text("#keys"), r"(?s)Arrows.*Esc stop.*g take")
        self.see_the_newest_line_on_each_screen()
        page.resize(DESKTOP)
        self.read_back_undisturbed()
        self.use_containers()
        self.stop_a_typed_walk()

        self.send("say " + "火" * 700)
        page.await_text("#log", "too long: the limit is 1024 bytes.$")
        self.assertNotIn("lost", page.text("#log"))

    def see_the_newest_line_on_each_screen(self):
        page = self.page
        self.send("help")
        page.await_text("#log", "quit")
        for number, screen in enumerate(PHONES):
            with self.subTest(screen):
                page.resize(screen)
                page.wait("innerHeight == arguments[0]", screen.height)
                page.wait(IS_IN_SIGHT, "#log > :last-child")
                if number == 0:
                    self.pass_by("hello")
                    page.await_text("#log", "hello$")
                    page.wait(IS_IN_SIGHT, "#log > :last-child")
                for selector in "#floor .name", "#command":
                    page.wait(IS_IN_SIGHT, selector)
                self.assertEqual(page.evaluate(
                    "[log.scrollWidth - log.clientWidth, document.documentElement.scrollWidth]"),
                    [0, screen.width])

    def read_back_undisturbed(self):
        page = self.page
        page.wait(IS_IN_SIGHT, "#log > :last-child")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(() => {"
                      "log.addEventListener('scroll', () => done(), {once: true});"
                      "log.scrollTop = 0;})))")
        self.pass_by("again")
        page.await_text("#log", "again$")
        self.assertEqual(page.evaluate(
            "new Promise(done => requestAnimationFrame(() => done(log.scrollTop)))"), 0)

    def use_containers(self):
        page = self.page
        self.send("open chest")
        page.await_text("#container", "purse")
        page.click("#container .apply")
        page.await_text("#opened", "(?s)In: purse.*coin")
        page.click("#container .move")
        page.await_text("#pack", "coin")
        page.click("#close")
        page.wait("opened.hidden")

        self.send("get bag")
        self.send("open bag")
        page.await_text("#container", "key")
        page.click("#actions [data-key=g]")
        page.await_text("#pack", "apple")
        page.press("Escape", "g")
        page.await_text("#log", "nothing like that here to pick up")
        self.assertRegex(page.text("#container"), "key")

    def stop_a_typed_walk(self):
        page = self.page
        for key in "Escape", "ArrowDown":
            square = page.text("#square")
            self.send("east 1000")
            page.wait("square.textContent != arguments[0]", square)
            page.evaluate("arguments[0] == 'Escape' || view.focus()", key)
            page.press(key)
            self.send(f"say after {key}")  # It would wait for the end of the walk.
            page.await_text("#log", f"You say: after {key}")

    def test_logins_and_lost_connections(self):
        self.open()
        self.correct_the_name()
        self.outlast_a_timeout_and_a_restart()
        self.finish_a_sentence()
        self.leave_a_later_login_alone()
        self.leave_nothing_behind()

    def correct_the_name(self):
        page = self.page
        page.type("Adda\n")
        page.await_text("#advice", "Adda is a new character")
        page.click("#rename")
        self.assertEqual(self.field(), ["text", "Adda"])
        page.press("Backspace", "Backspace", "a", "Enter")
        page.await_text("#advice", "Ada is a new character")

    def outlast_a_timeout_and_a_restart(self):
        page = self.page
        self.answer("^Password:", PASSWORD[:4])
        operator = self.server.operator()
        for timeout in "1ms", "1h":
            self.configure(f"limits: {{login_timeout: {timeout}}}")
            operator.ask("reload")
            self.await_state("not playing")
        page.type(PASSWORD[4:])
        self.assertEqual(self.field(), ["password", PASSWORD])
        page.press("Enter")

        self.answer("Repeat password:", PASSWORD[:4])
        page.tolerate(SERVER_DOWN)
        self.server.stop()
        self.await_state("not playing")
        page.type(PASSWORD[4:6])
        self.server = self.serve(f"listen.http=127.0.0.1:{self.web.port}", "tick=50ms")
        self.await_state("connected")
        page.type(PASSWORD[6:])
        self.assertEqual(self.field(), ["password", PASSWORD])
        page.press("Enter")
        page.await_text("#hero", "Ada")
        page.await_text("#floor", "apple")

    def finish_a_sentence(self):
        page = self.page
        page.type("tgo ")
        self.break_network()
        page.type("and\n")
        self.mend_network()
        self.await_state("connected")
        page.await_text("#floor", "apple")
        page.type(" get a goat\n")
        page.await_text("#log", "You say: go and get a goat")
        self.assertEqual(page.text("#pack"), "")

    def leave_a_later_login_alone(self):
        page = self.page
        self.break_network()
        later = self.server.player("Ada")
        self.mend_network()
        page.await_text("#advice", "You have logged in from somewhere else")
        self.assertEqual(later.ask("say still here"), ["You say: still here"])

        # Whoever asks for the character gets it.
        page.click("#answer")
        page.type("Ada\n")
        self.answer("^Password:", PASSWORD + "\n")
        page.await_text("#floor", "apple")
        self.assertIn("You have logged in from somewhere else.", later.last_words())

    def leave_nothing_behind(self):
        page = self.page
        self.send("get apple")
        page.await_text("#pack", "apple")
        self.send("quit")
        page.await_text("#advice", "Goodbye")
        self.assertNotRegex(page.evaluate("document.body.innerHTML"), "Ada|goat|apple|/town")
        page.click("#guest")
        page.await_text("#hero", "(?i)guest")
        page.press("Enter", "ArrowUp", "Control+z", "Control+z")
        self.assertEqual(self.field(), ["text", ""])

    def test_a_new_password_and_what_an_operator_does(self):
        self.open()
        self.server.player("Ada").quit()
        self.type_on_after_a_refusal()
        self.give_up_changing_the_password()
        self.change_the_password()
        self.be_kicked_while_typing()

    def type_on_after_a_refusal(self):
        page = self.page
        page.evaluate("answer.value = 'Ada Lovelace', login.requestSubmit(), answer.value = 'op'")
        page.await_text("#advice", "A name is a letter.*will not be sent")
        page.type("en")
        self.assertEqual(self.field(), ["password", "open"])
        page.type("\nAda\n")
        self.answer("^Password:", "wrong\n" + PASSWORD[:4])
        page.await_text("#advice", "Wrong password")
        page.type(PASSWORD[4:])
        self.assertEqual(self.field(), ["password", PASSWORD])
        page.press("Enter")
        page.await_text("#floor", "apple")

    def await_question(self, question):
        self.page.wait("command.placeholder == arguments[0]", question)
        self.assertEqual(self.field(), ["password", ""])

    def give_up_changing_the_password(self):
        page = self.page
        self.send("password")
        self.await_question("Old password:")
        page.type("open")
        page.press("Escape")
        page.await_text("#log", "stays as it is")
        page.wait("command.type == 'text'")

        self.send("password")
        self.await_question("Old password:")
        page.type("open")
        self.break_network()
        self.mend_network()
        self.await_state("connected")
        page.type(" sesame")
        self.assertEqual(self.field(), ["password", PASSWORD])
        page.press("Enter")
        page.await_text("#log", "That was not sent")
        page.type("new sesame\nnew")
        self.assertEqual(self.field(), ["password", "new"])
        page.type(" sesame\n\n")
        page.await_text("#floor", "apple")

    def change_the_password(self):
        page = self.page
        page.type(f"password\n{PASSWORD}\nnew sesame\nnew sesame\n")
        page.await_text("#log", "The password of Ada is changed")
        page.wait("command.type == 'text'")
        page.press("ArrowUp")
        self.assertEqual(self.field(), ["text", "password"])
        self.assertNotIn("sesame", page.text("body"))

        self.break_network()
        self.mend_network()
        self.await_state("connected")
        page.await_text("#floor", "apple")
        self.assertEqual(len(self.server.logged("wrong password")), 1)

    def be_kicked_while_typing(self):
        page = self.page
        operator = self.server.operator()
        operator.ask("announce Mind the gap", "shutdown 50m", "shutdown cancel")
        page.await_text("#log", "(?s)Mind the gap.*50 minutes.*cancelled")
        page.press("Enter")
        self.await_question("Old password:")
        page.type("new ")
        operator.ask("kick Ada")
        page.await_text("#advice", "An operator has disconnected you")
        page.type("sesame\n")
        self.assertEqual(page.evaluate("[answer.value, command.value, log.textContent]"), [""] * 3)
        self.assertEqual([page.text("#question"), page.text("#connection")],
                         ["Name:", "not playing"])
