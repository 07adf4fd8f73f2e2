// Joins the parts of the client, and gives each packet to the part that it is for.
import {listen} from "./controls.js";
import {showHealth, showPlace, showStatus} from "./figures.js";
import {Link} from "./link.js";
import {addLine, clearLog, parseMessage} from "./log.js";
import {Login, parseQuery} from "./login.js";
import {Pictures} from "./pictures.js";
import {Prompt} from "./prompt.js";
import {byId, element, setText} from "./shared.js";
import {Sketches} from "./sketches.js";
import {RADIUS, Squares} from "./squares.js";
import {Things} from "./things.js";
import {Tiles} from "./tiles.js";
import {View} from "./view.js";
import {Walker} from "./walker.js";

const NEARBY_EVERY_MS = 200;
const STATUS_EVERY_MS = 1000;
const FAILURES_OF_A_REFUSAL = 4;
const PERSONAL_FIGURES =
  ["hero", "hit-points", "load", "place", "square", "chosen", "legend", "last-map"];

const link = new Link({opened, received, stalled, lost, dismissed});
const login = new Login(link, showLogin);
const squares = new Squares();
const pictures = new Pictures(() => {
  things.isStale = sketches.isStale = true;
  view.redraw();
});
const view = new View(/** @type {HTMLCanvasElement} */ (byId("view")), squares, pictures);
const walker = new Walker(link, squares, view);
const things = new Things(link, pictures);
const sketches = new Sketches(squares, pictures);
const tiles = new Tiles(sketches);
const prompt = new Prompt(link, line => walker.run(line));

let isAdmitted = false;  // On this connection.
let hasPlayer = false;   // The page shows somebody's game, even if the connection is lost.

/**
 * @param {"login" | "playing" | "lost"} phase
 * @param {string} status
 */
function setPhase(phase, status) {
  document.body.dataset.phase = phase;
  setText("connection", status);
  prompt.input.disabled = !hasPlayer;
}

function clearWorld() {
  for (const part of [squares, pictures, things, tiles]) part.clear();
  walker.mark(null);
  view.redraw();
  things.show();
}

// Whoever logs in next may be somebody else.
function forgetPlayer() {
  hasPlayer = false;
  clearWorld();
  clearLog();
  prompt.clear();
  scrollTo(0, 0);
  tiles.showGrid([]);
  for (const id of PERSONAL_FIGURES) Object.assign(byId(id), {textContent: "", title: ""});
}

// Returns whether the form may take the focus. If a player was cut off while typing, the rest of
// their sentence or password must not land in it.
function showLogin() {
  const wasTyping = prompt.isInUse;
  if (hasPlayer) forgetPlayer();
  setPhase("login", link.socket ? "connected" : "not playing");
  return !wasTyping;
}

/**
 * @param {string} status
 * @param {string} title
 * @param {string} detail
 */
function showOutage(status, title, detail) {
  if (byId("connection").textContent === status) return;
  setPhase("lost", status);
  byId("outage").replaceChildren(element("h2", "", title), element("p", "", detail));
}

// The server may have restarted with another world, so nothing that it numbered is kept.
function opened() {
  clearWorld();
  const side = 2 * RADIUS + 1;
  link.send("version 1023 1029 Firebreak's page");
  link.send(`setup mapsize ${side}x${side} darkness 1 steadyticks 1`);
  link.send("addme");
  showStatus();
}

/** @param {boolean} isStalled */
function stalled(isStalled) {
  if (isStalled) showOutage("stalled", "The server is not answering", "Waiting for it…");
  else play();
}

/** @param {number} failures */
async function lost(failures) {
  if (isAdmitted) addLine("The connection was lost.", "refusal");
  isAdmitted = false;
  login.rewind();
  prompt.cutOff();
  if (login.shown) {
    showLogin();
    return;
  }

  // A browser does not say why a WebSocket failed. If HTTP still works, it was refused.
  const isRefused = failures >= FAILURES_OF_A_REFUSAL && await showStatus();
  if (link.failures !== failures) return;
  if (isRefused) {
    showOutage("refused", "This page's connection to the game is refused",
               "The server's log has the cause. If it has none, a proxy is not passing /ws on.");
  } else {
    showOutage("reconnecting", "The connection is lost", "This page will come back by itself.");
  }
}

function dismissed() {
  isAdmitted = false;
  login.rewind();
  login.dismiss();
}

function play() {
  setPhase("playing", "connected");
  if (document.activeElement !== prompt.input) byId("view").focus({preventScroll: true});
}

/** @type {Record<string, ((packet: import("./packet.js").Packet) => void) | undefined>} */
const handlers = {
  anim: packet => pictures.addAnimation(packet),
  image2: packet => pictures.addImage(packet),
  item2: packet => things.setList(packet),
  player: packet => things.setBody(packet),
  stats: showHealth,
  upditem: packet => things.update(packet),

  addme_success() {
    isAdmitted = hasPlayer = true;
    login.succeed();
    play();
  },
  comc() {
    things.show();
    prompt.settle();
  },
  query(packet) {
    const query = parseQuery(packet.text());
    if (!isAdmitted) {
      login.ask(query);
      return;
    }
    if (query.reason) addLine(query.reason, "refusal");
    if (query.text) prompt.ask(query.text);
  },
  drawextinfo(packet) {
    const {text, style} = parseMessage(packet.text());
    login.hear(text);
    const isChanged = text.startsWith(`The password of ${byId("hero").textContent} is changed`);
    if (isChanged && prompt.lastAnswer) login.setPassword(prompt.lastAnswer);
    addLine(text, style);
  },
  newmap() {
    squares.clear();
    view.redraw();
    walker.mark(null);
  },
  map2(packet) {
    const {x, y} = squares;
    squares.update(packet);
    view.follow(squares.x - x, squares.y - y);
    sketches.isStale = true;
  },
  replyinfo(packet) {
    const [topic, json] = packet.text().split("\n");
    if (topic !== "nearby" || !json) return;
    const nearby = JSON.parse(json);
    showPlace(nearby);
    tiles.show(nearby);
  },
  ticket(packet) {
    login.ticket = packet.text();
  },
  tick() {
    things.show();
    walker.tick();
  },
};

/** @param {import("./packet.js").Packet} packet */
function received(packet) {
  const handle = handlers[packet.word];
  if (handle) handle(packet);
}

const isWatched = () => document.body.dataset.phase !== "lost" && !document.hidden;
setInterval(() => isWatched() && isAdmitted && link.send("requestinfo nearby"), NEARBY_EVERY_MS);
setInterval(() => isWatched() && showStatus(), STATUS_EVERY_MS);

// Safari's keyboard covers the page without making it any smaller.
if (window.visualViewport) {
  const viewport = window.visualViewport;
  viewport.onresize = () => {
    const height = Math.round(viewport.height * viewport.scale);
    const isCovered = height < innerHeight - 1;
    document.body.style.setProperty("--height", isCovered ? `${height}px` : null);
    if (isCovered && viewport.scale === 1) scrollTo(0, 0);
  };
}
listen({link, walker, view, prompt, things});
link.connect();
