// The pane of messages from the game.
import {byId, element} from "./shared.js";

const MOST_LINES = 500;
const FIXED = "[fixed]";  // The server's only markup. It makes other square brackets round.

/** @type {Record<string, string | undefined>} By a message's colour, type and subtype. */
const TONES = {"1 10 0": "notice", "0 15 2": "speech", "2 4 1": "reading", "3 10 0": "refusal"};

/** @param {string} data Of a `drawextinfo`. */
export function parseMessage(data) {
  const opening = data.split(" ", 3).join(" "), text = data.slice(opening.length + 1);
  const isFixed = text.startsWith(FIXED);
  return {text: isFixed ? text.slice(FIXED.length) : text,
          style: `${TONES[opening] || "plain"}${isFixed ? " fixed" : ""}`};
}

let isScrollDue = false;

// Scrolls to the newest line, unless the reader has scrolled back. Measuring the page is slow, so
// a burst of lines does it once.
function keepAtEnd() {
  const log = byId("log");
  if (isScrollDue || log.scrollHeight - log.scrollTop - log.clientHeight > 40) return;
  isScrollDue = true;
  requestAnimationFrame(() => {
    isScrollDue = false;
    log.scrollTop = log.scrollHeight;
  });
}

/**
 * @param {string} text
 * @param {string} style
 */
export function addLine(text, style) {
  const log = byId("log"), last = log.lastElementChild;
  if (style === "refusal" && last instanceof HTMLElement && last.textContent === text) {
    last.dataset.times = String(Number(last.dataset.times || 1) + 1);
    return;
  }
  if (style === "typed") log.scrollTop = log.scrollHeight;
  keepAtEnd();
  log.append(element("p", style, text));
  if (log.childElementCount > MOST_LINES) log.children[0].remove();
}
