// Joins the parts of the client, and gives each packet to the part that it is for.
import {listen} from "./controls.js";
import {inputById} from "./dom.js";
import {showHealth, showPlace, showStatus} from "./figures.js";
import {Link} from "./link.js";
import {addLine, parseMessage} from "./log.js";
import {Login} from "./login.js";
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

const link = new Link({opened, received, stalled, lost, dismissed});
const login = new Login(link, () => setPhase("login", link.socket ? "connected" : "not playing"));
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
const prompt = new Prompt((line, shown) => {
  addLine(shown, "typed");
  walker.abandonRoute();
  link.command(line);
});

let isAdmitted = false;

/**
 * @param {"login" | "playing" | "lost"} phase
 * @param {string} status
 */
function setPhase(phase, status) {
  document.body.dataset.phase = phase;
  setText("connection", status);
  inputById("command").disabled = phase !== "playing";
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
  for (const part of [squares, pictures, things, tiles, walker.router.isPassable]) part.clear();
  view.redraw();
  things.show();
  login.begin();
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
  login.dismiss();
}

function play() {
  setPhase("playing", "connected");
  byId("view").focus({preventScroll: true});
}

/** @type {Record<string, ((packet: import("./packet.js").Packet) => void) | undefined>} */
const handlers = {
  anim: packet => pictures.addAnimation(packet),
  image2: packet => pictures.addImage(packet),
  comc: () => things.show(),
  item2: packet => things.setList(packet),
  player: packet => things.setBody(packet),
  query: packet => login.ask(packet.text()),
  stats: showHealth,
  upditem: packet => things.update(packet),

  addme_success() {
    isAdmitted = true;
    login.succeed();
    play();
  },
  drawextinfo(packet) {
    const {text, style} = parseMessage(packet.text());
    login.hear(text);
    addLine(text, style);
  },
  newmap() {
    squares.clear();
    view.redraw();
    walker.abandonRoute();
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
listen({link, walker, view, prompt});
link.connect();
