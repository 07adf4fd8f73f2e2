// The command line, with its history.
import {inputById} from "./dom.js";
import {byId} from "./shared.js";

const LONGEST_HISTORY = 100;

export class Prompt {
  /** @param {(line: string, shown: string) => void} run */
  constructor(run) {
    this.input = inputById("command");
    /** @type {string[]} The latest first. */
    this.history = [];
    this.recalled = -1;
    this.input.onkeydown = event => this.onKey(event);
    byId("prompt").onsubmit = event => {
      event.preventDefault();
      const line = this.input.value.trim();
      this.input.value = "";
      this.recalled = -1;
      if (!line) {
        byId("view").focus();
        return;
      }
      const isSecret = /^dm\s/i.test(line);  // The operator's token is not for onlookers.
      if (!isSecret) this.history = [line, ...this.history.slice(0, LONGEST_HISTORY - 1)];
      run(line, isSecret ? "dm …" : line);
    };
  }

  /** @param {string} opening */
  open(opening) {
    if (opening) this.input.value = opening;
    this.input.focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Escape") byId("view").focus();
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    const wanted = this.recalled + (event.key === "ArrowUp" ? 1 : -1);
    event.preventDefault();
    if (wanted < -1 || wanted >= this.history.length) return;
    this.recalled = wanted;
    this.input.value = this.history[wanted] || "";
  }
}
