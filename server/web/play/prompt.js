// The command line, with its history. It also asks the questions that come in the middle of a game,
// which are for passwords.
import {inputById} from "./dom.js";
import {addLine} from "./log.js";
import {byId} from "./shared.js";

const LONGEST_HISTORY = 100;
const HAS_SECRET = /^(dm|password)\s/i;  // What follows is not for onlookers.
const ASKS_FOR_SECRET = /^password(\s|$)/i;

export class Prompt {
  /**
   * @param {import("./link.js").Link} link
   * @param {(line: string) => void} run
   */
  constructor(link, run) {
    this.link = link;
    this.run = run;
    this.input = inputById("command");
    this.hint = this.input.placeholder;
    /** @type {string[]} The latest first. */
    this.history = [];
    this.recalled = -1;

    // The line is hidden in every mode but the first. It is "waiting" while another question may
    // come, and "cut off" if the questions ended while the player was still answering.
    /** @type {"command" | "waiting" | "asked" | "cut off"} */
    this.mode = "command";
    /** @type {string[]} Answers that were typed ahead of their questions. */
    this.early = [];
    this.lastAnswer = "";
    this.isGivingUp = false;
    this.input.onkeydown = event => this.onKey(event);
    byId("prompt").onsubmit = event => {
      event.preventDefault();
      if (this.mode === "command") this.submit(this.input.value.trim());
      else this.answer(this.input.value);
    };
  }

  get isInUse() {
    return this.input.value !== "" || this.mode !== "command";
  }

  clear() {
    this.history = [];
    this.setMode("command");
  }

  /**
   * @param {Prompt["mode"]} mode
   * @param {string} [question]
   */
  setMode(mode, question = "") {
    this.mode = mode;
    if (mode === "command") {
      this.input.value = this.lastAnswer = "";
      this.early = [];
      this.isGivingUp = false;
      this.recalled = -1;
    }
    this.input.type = mode === "command" ? "text" : "password";
    this.input.placeholder = mode === "command" ? this.hint : question;
  }

  /** @param {string} line */
  submit(line) {
    if (line && !this.link.isTicking) return;  // It stays, to be sent when the game is back.
    this.setMode(ASKS_FOR_SECRET.test(line) ? "waiting" : "command");
    this.input.value = "";
    if (!line) {
      byId("view").focus();
      return;
    }
    const secret = HAS_SECRET.exec(line);
    if (!secret) this.history = [line, ...this.history.slice(0, LONGEST_HISTORY - 1)];
    addLine(secret ? `${secret[1]} …` : line, "typed");
    this.run(line);
  }

  /** @param {string} question */
  ask(question) {
    if (this.isGivingUp) {
      this.reply("");
      return;
    }
    addLine(question, "notice");
    if (this.mode === "command") this.input.value = "";
    this.setMode("asked", question);
    this.input.focus();
    const early = this.early.shift();
    if (early !== undefined) this.reply(early);
  }

  /** @param {string} text */
  answer(text) {
    this.input.value = "";
    if (this.mode === "asked") {
      this.reply(text);
    } else if (this.mode === "waiting") {
      this.early.push(text);
    } else if (text) {
      addLine("That was not sent: the game is no longer asking.", "refusal");
    } else {
      this.setMode("command");
    }
  }

  /** @param {string} text */
  reply(text) {
    this.lastAnswer = text;
    this.setMode("waiting");
    this.link.send(`reply ${text}`);
    this.link.command("");  // It is acknowledged after the next question, if there is one.
  }

  // Call it when a command is acknowledged.
  settle() {
    if (this.mode === "waiting" && this.link.isIdle) {
      if (this.input.value || this.early.length > 0) this.cutOff();
      else this.setMode("command");
    }
  }

  // Call it when the connection is lost. More answers may follow, so only an empty line ends this.
  cutOff() {
    if (this.mode !== "command") this.setMode("cut off", "Press Enter to go back to the game");
  }

  /** @param {string} opening */
  open(opening) {
    if (opening && this.mode === "command") this.input.value = opening;
    this.input.focus();
  }

  // Empty answers to the rest of the questions change nothing.
  leave() {
    if (this.mode === "cut off") this.setMode("command");
    this.isGivingUp = this.mode !== "command";
    if (this.isGivingUp) this.input.value = "";
    if (this.mode === "asked") this.reply("");
    byId("view").focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Escape") this.leave();
    if (this.mode !== "command" || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    const wanted = this.recalled + (event.key === "ArrowUp" ? 1 : -1);
    event.preventDefault();
    if (wanted < -1 || wanted >= this.history.length) return;
    this.recalled = wanted;
    this.input.value = this.history[wanted] || "";
  }
}
