// The login form, which asks the server's questions.
//
// The form outlasts the connection. The answers so far are kept, each with its question, and a new
// connection is given them again. So a timeout or a restart never changes the field under somebody
// who is typing a password, and a player whose connection is lost comes back unasked. The answers
// are kept in memory only, so a reload of the page forgets them.
import {inputById} from "./dom.js";
import {byId, setText} from "./shared.js";

const HIDDEN = 4;
const FIRST_ADVICE = "Choose a name to keep your things.";
const STRAY_ADVICE = "What you are typing will not be sent. Press Enter, and then give a name.";

/** @typedef {{text: string, isSecret: boolean}} Question */

/** @type {Question} */
const NAME = {text: "Name:", isSecret: false};

/** @param {string} data Of a `query`: flags, any lines of a reason, and the question. */
export function parseQuery(data) {
  const space = data.indexOf(" "), lines = data.slice(space + 1).split("\n");
  const text = (lines.pop() || "").trim();
  return {text, isSecret: (Number(data.slice(0, space)) & HIDDEN) !== 0, reason: lines.join(" ")};
}

export class Login {
  /**
   * @param {import("./link.js").Link} link
   * @param {() => boolean} onAsk Called when the form needs the player. Returns whether it may take
   *     the focus.
   */
  constructor(link, onAsk) {
    this.link = link;
    this.onAsk = onAsk;
    this.input = inputById("answer");
    /** @type {{question: string, text: string}[]} The name comes first. */
    this.answers = [];
    this.given = 0;  // How many of those this connection has had.
    /** @type {Question | null} What this connection is waiting for. */
    this.asked = null;
    /** @type {Question | null} What the form is waiting for. */
    this.shown = null;
    this.advice = "";
    this.ticket = "0";  // With it, the server can tell a return from a later login elsewhere.
    byId("login").onsubmit = event => {
      event.preventDefault();
      this.submit(this.input.value);
    };
    byId("guest").onclick = () => {
      this.input.type = "text";
      this.submit("guest");
    };
    byId("rename").onclick = () => this.rename();
    this.input.onkeydown = event => {
      if (event.key === "Escape") this.rename();
    };
  }

  // Call it when a connection ends.
  rewind() {
    this.given = 0;
    this.asked = null;
  }

  // Only the name and the password that worked are needed next time.
  succeed() {
    const last = this.answers[this.given - 1].text;
    this.answers = this.answers.slice(0, 2);
    this.setPassword(last);
    this.input.value = "";
  }

  /** @param {string} password */
  setPassword(password) {
    if (this.answers.length > 1) this.answers[1].text = password;
  }

  /** @param {string} text */
  submit(text) {
    this.input.value = "";
    if (!this.shown) return;
    if (!this.shown.isSecret && this.input.type === "password") {
      this.show(this.shown);
      return;
    }
    this.answers.push({question: this.shown.text, text});
    this.shown = null;
    this.ticket = "0";
    this.input.type = "password";  // A quick typist does not wait for the next question.
    this.link.connect();
    this.proceed();
  }

  // The server's dialogue has no way back, so the next name goes to a new connection.
  rename() {
    if (this.answers.length === 0) return;
    const name = this.answers[0].text;
    this.link.hangUp();
    this.rewind();
    this.advice = this.input.value = "";
    this.show(NAME);
    this.input.value = name;
  }

  /** @param {string} text What the server has just said, to show with the next question. */
  hear(text) {
    this.advice = text;
  }

  /** @param {Question & {reason: string}} query */
  ask(query) {
    if (query.reason) this.advice = query.reason;
    if (!query.text) return;  // The login has failed, and the connection is about to close.
    this.asked = query;
    if (this.shown) this.onAsk();
    else this.proceed();
  }

  proceed() {
    const {asked} = this;
    if (!asked) return;

    // After a wrong password the server asks for the name, but people type the password again.
    const isRetry = !asked.isSecret && this.given === 2;
    if (isRetry) {
      this.answers.length = 1;
      this.given = 0;
    }
    const answer = this.answers[this.given];
    if (!answer || answer.question !== asked.text) {
      this.show(asked);
      return;
    }
    this.given++;
    this.asked = null;
    if (!isRetry) this.advice = "";
    this.link.send(`setup ticket ${this.ticket}`);
    this.link.send(`reply ${answer.text}`);
  }

  /**
   * If a password is being typed when a name is asked for, it stays hidden, and submit() drops it.
   * @param {Question} question
   */
  show(question) {
    const {input} = this, {isSecret} = question;
    const isStray = !isSecret && input.type === "password" && input.value !== "";
    if (!isSecret) this.given = 0;
    this.answers.length = this.given;
    this.shown = question;
    if (!isSecret && !isStray) input.value = "";
    input.type = isSecret || isStray ? "password" : "text";
    input.autocomplete = isSecret ? "current-password" : "username";
    byId("guest").hidden = isSecret;
    byId("rename").hidden = !isSecret;
    setText("question", question.text);
    const advice = this.advice || (isSecret ? `You are ${this.answers[0].text}.` : FIRST_ADVICE);
    setText("advice", isStray ? `${this.advice} ${STRAY_ADVICE}` : advice);
    if (this.onAsk()) input.focus();
  }

  // After `quit`, a kick or a login from elsewhere, the page must not come back unasked.
  dismiss() {
    if (this.shown) this.onAsk();
    else this.show(NAME);
  }
}
