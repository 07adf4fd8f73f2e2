// The login form, which asks the server's questions. The answers that worked are given again after
// a lost connection. They are kept in memory only, so a reload of the page forgets them.
import {inputById} from "./dom.js";
import {byId, setText} from "./shared.js";

const HIDDEN = 4;
const FIRST_ADVICE = "Choose a name to keep your things.";

export class Login {
  /**
   * @param {import("./link.js").Link} link
   * @param {() => void} onAsk Called when the form needs the player.
   */
  constructor(link, onAsk) {
    this.link = link;
    this.onAsk = onAsk;
    this.name = this.password = "";
    /** @type {string[]} What a new connection answers without asking: a name, and a password. */
    this.known = [];
    /** @type {string[]} What this connection has yet to give of that. */
    this.ready = [];
    this.advice = "";
    this.isAsked = this.isSecret = false;
    byId("login").onsubmit = event => {
      event.preventDefault();
      this.submit(inputById("answer").value);
    };
    byId("guest").onclick = () => this.submit("guest");
  }

  begin() {
    this.ready = [...this.known];
    this.isAsked = false;
  }

  succeed() {
    this.known = this.password ? [this.name, this.password] : [this.name];
  }

  /** @param {string} answer */
  submit(answer) {
    inputById("answer").value = "";
    if (this.isAsked && this.link.socket) {
      this.reply(answer);
    } else if (!this.link.socket) {
      this.known = [answer];
      this.link.connect();
    }
  }

  /** @param {string} answer */
  reply(answer) {
    if (!this.isSecret) this.name = answer;
    this.password = this.isSecret ? answer : "";
    this.isAsked = false;
    this.advice = "";
    this.link.send(`reply ${answer}`);
  }

  /** @param {string} text What the server has just said, to show with the next question. */
  hear(text) {
    this.advice = text;
  }

  /** @param {string} query A `query` packet: flags, any lines of a reason, and the question. */
  ask(query) {
    const space = query.indexOf(" "), lines = query.slice(space + 1).split("\n");
    const question = (lines.pop() || "").trim();
    if (lines.length) this.advice = lines.join(" ");
    if (!question) return;  // The login has failed, and the connection is about to close.
    this.isSecret = (Number(query.slice(0, space)) & HIDDEN) !== 0;
    this.isAsked = true;
    const isFirst = this.ready.length === this.known.length, answer = this.ready.shift();
    if (answer === undefined || isFirst === this.isSecret) this.show(question);
    else this.reply(answer);
  }

  /** @param {string} question */
  show(question) {
    this.known = [];
    this.ready = [];
    const input = inputById("answer");
    if (input.type === "password") input.value = "";
    input.type = this.isSecret ? "password" : "text";
    input.autocomplete = this.isSecret ? "current-password" : "username";
    byId("guest").hidden = this.isSecret;
    setText("question", question);
    setText("advice", this.advice || (this.isSecret ? `You are ${this.name}.` : FIRST_ADVICE));
    this.onAsk();
    input.focus();
  }

  // After `quit`, or a login from elsewhere, coming back unasked would undo the player's wish.
  dismiss() {
    this.password = "";
    this.isAsked = this.isSecret = false;
    this.show("Name:");
  }
}
