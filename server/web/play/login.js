// The login form, which asks the server's questions. The answers that worked are given again after
// a lost connection. They are kept in memory only, so a reload of the page forgets them.
import {byId, inputById, setText} from "./dom.js";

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
    /** @type {string[]} The name, and perhaps a password. */
    this.given = [];
    /** @type {string[]} What answers the next questions without asking. */
    this.ready = [];
    this.advice = "";
    this.isAsked = this.isSecret = false;
    byId("login").onsubmit = event => {
      event.preventDefault();
      this.submit(inputById("answer").value);
    };
    byId("guest").onclick = () => this.submit("guest");
  }

  /** @param {string} answer */
  submit(answer) {
    inputById("answer").value = "";
    if (this.isAsked) {
      this.reply(answer);
    } else if (!this.link.socket) {
      this.ready = [answer];
      this.link.connect();
    }
  }

  /** @param {string} answer */
  reply(answer) {
    this.given = this.isSecret ? [this.given[0], answer] : [answer];
    this.isAsked = false;
    this.advice = "";
    this.link.send(`reply ${answer}`);
  }

  /** @param {string} text What the server has just said, to show with the next question. */
  hear(text) {
    this.advice = text;
  }

  /** @param {string} query A `query` packet's flags and question. */
  ask(query) {
    const space = query.indexOf(" ");
    this.isSecret = (Number(query.slice(0, space)) & HIDDEN) !== 0;
    this.isAsked = true;
    const answer = this.ready.shift();
    if (answer === undefined) this.show(query.slice(space + 1).trim());
    else this.reply(answer);
  }

  /** @param {string} question */
  show(question) {
    const input = inputById("answer");
    if (input.type === "password") input.value = "";
    input.type = this.isSecret ? "password" : "text";
    input.autocomplete = this.isSecret ? "current-password" : "username";
    byId("guest").hidden = this.isSecret;
    setText("question", question);
    setText("advice", this.advice || (this.isSecret ? `You are ${this.given[0]}.` : FIRST_ADVICE));
    this.onAsk();
    input.focus();
  }

  /** @param {boolean} wasPlaying */
  lose(wasPlaying) {
    this.isAsked = false;
    if (wasPlaying) this.ready = [...this.given];
  }

  // After `quit`, or a login from elsewhere, coming back unasked would undo the player's wish.
  dismiss() {
    this.given = [];
    this.ready = [];
    this.isAsked = this.isSecret = false;
    this.show("Name:");
  }
}
