// The pane of messages from the game.
import {byId, element} from "./shared.js";

const MOST_LINES = 500;
const NEAR_END_PX = 12;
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

const log = byId("log");
let isFollowing = true, isScrollDue = false;
let last = {top: 0, width: 0, height: 0};

const measure = () => ({top: log.scrollTop, width: log.clientWidth, height: log.clientHeight});

function scrollToEnd() {
  isScrollDue = false;
  if (isFollowing) log.scrollTop = log.scrollHeight;
  last = measure();
}

// Only the reader can stop the log from following. The browser scrolls it too, when its size
// changes and when old lines are removed.
log.onscroll = () => {
  const now = measure();
  const isResized = now.width !== last.width || now.height !== last.height;
  if (log.scrollHeight - now.top - now.height < NEAR_END_PX) isFollowing = true;
  else if (now.top < last.top && !isResized && !isScrollDue) isFollowing = false;
  last = now;
};
new ResizeObserver(scrollToEnd).observe(log);

export function clearLog() {
  log.replaceChildren();
  isFollowing = true;
}

/**
 * @param {string} text
 * @param {string} style
 */
export function addLine(text, style) {
  const newest = log.lastElementChild;
  if (style === "refusal" && newest instanceof HTMLElement && newest.textContent === text) {
    newest.dataset.times = String(Number(newest.dataset.times || 1) + 1);
    return;
  }
  if (style === "typed") isFollowing = true;

  // Measuring the page is slow, so a burst of lines does it once.
  if (!isScrollDue) requestAnimationFrame(scrollToEnd);
  isScrollDue = true;
  const parts = text.split(/( {3,})/);
  log.append(element("p", style,
                     ...parts.map((part, at) => at % 2 ? element("span", "padding", part) : part)));
  if (log.childElementCount > MOST_LINES) log.children[0].remove();
}
