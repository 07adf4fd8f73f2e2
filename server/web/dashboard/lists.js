// The lists of players, maps and slow ticks, and the legend, which counts and filters maps.
import {byId, element, setText} from "../play/shared.js";
import {STATES, ownName, timeLeft} from "./catalogue.js";
import {bytes, count, nanoseconds, seconds} from "./show.js";
import {Table} from "./table.js";

/** @typedef {import("./feed.js").LiveMap} LiveMap */
/** @typedef {import("./feed.js").Player} Player */
/** @typedef {import("./feed.js").SlowTick} SlowTick */
/** @typedef {import("./explorer.js").Choice} Choice */

const RANKS = new Map(Object.keys(STATES).map((state, i) => [state, i]));

/** @param {(choice: Choice) => void} choose */
const playerTable = choose => /** @type {Table<Player>} */ (new Table(byId("players"), {
  columns: [
    {title: "Name", kind: "name", text: player => player.name},
    {title: "Map", kind: "path", text: player => player.map},
    {title: "Square", kind: "square", text: player => `${player.x},${player.y}`},
  ],
  sortBy: "Name",
  key: player => player.name,
  names: player => [player.name],
  words: player => `${player.name} ${player.map}`,
  choose: player => choose({map: player.map, player: player.name}),
}));

/** @param {(choice: Choice) => void} choose */
const mapTable = choose => /** @type {Table<LiveMap>} */ (new Table(byId("maps"), {
  columns: [
    {title: "Map", kind: "path", text: map => map.path, note: map => map.failure || ownName(map)},
    {title: "State", kind: "state", text: map => map.state, note: timeLeft,
     rank: map => RANKS.get(map.state) || 0},
    {title: "Objects", kind: "figure", text: map => map.bytes ? count(map.objects) : "",
     rank: map => map.objects},
    {title: "Memory", kind: "figure", text: map => map.bytes ? bytes(map.bytes) : "",
     rank: map => map.bytes},
  ],
  sortBy: "State",
  key: map => map.path,
  names: map => [map.path, map.path.replace(/.*\//, ""), map.name],
  words: map => `${map.path} ${map.name} ${map.state}`,
  state: map => map.state,
  choose: map => choose({map: map.path}),
}));

/** @param {(choice: Choice) => void} choose */
const slowTable = choose => /** @type {Table<SlowTick>} */ (new Table(byId("slow"), {
  columns: [
    {title: "Work", kind: "path", text: tick => tick.phase, note: tick => tick.map},
    {title: "Took", kind: "figure", text: tick => nanoseconds(tick.ns), rank: tick => tick.ns},
    {title: "When", kind: "figure", text: tick => `${seconds(tick.age_ms / 1000)} ago`,
     rank: tick => tick.number},
  ],
  sortBy: "When",
  key: tick => String(tick.number),
  names: tick => [tick.phase, tick.map],
  words: tick => `${tick.phase} ${tick.map}`,
  choose: tick => choose({map: tick.map, tick: String(tick.number)}),
}));

export class Lists {
  /** @param {(choice: Choice) => void} choose */
  constructor(choose) {
    this.players = playerTable(choose);
    this.maps = mapTable(choose);
    this.slow = slowTable(choose);

    this.menu = /** @type {HTMLSelectElement} */ (byId("state-filter"));
    this.menu.append(new Option("any state", ""),
                     ...Object.entries(STATES).map(([state, label]) => new Option(label, state)));
    this.menu.onchange = () => this.filterMaps(this.menu.value);
    this.maps.filter = map => !this.menu.value || map.state === this.menu.value;

    /** @type {HTMLElement[]} */
    this.legend = Object.entries(STATES).map(([state, label]) => {
      const button = element("button", "", `${label} `, element("b"));
      button.dataset.state = state;
      button.onclick = () => {
        this.filterMaps(state === this.menu.value ? "" : state);
        byId("maps").scrollIntoView({block: "nearest"});
      };
      return button;
    });
    byId("states").append(...this.legend);
    this.filterMaps("");
  }

  /** @param {string} state Empty for all. */
  filterMaps(state) {
    this.menu.value = state;
    for (const button of this.legend) {
      button.setAttribute("aria-pressed", String(button.dataset.state === state));
    }
    this.maps.rewind();
  }

  /**
   * @param {import("./feed.js").News} news
   * @param {LiveMap[]} maps
   * @param {Choice} choice
   */
  show({live, outage}, maps, choice) {
    const isListed = live && live.listed;
    const unknown = isListed && !outage ? "" : "Not known until the server answers.";
    this.players.show(live ? live.players : [], choice.player || null,
                      unknown || "Nobody is playing.");
    this.maps.show(maps, choice.map, unknown || "None is in memory.");
    this.slow.show(live ? live.slow_ticks : [], choice.tick || null, unknown || "None so far.");
    for (const button of this.legend) {
      const tally = maps.filter(map => map.state === button.dataset.state).length;
      setText(/** @type {Node} */ (button.lastChild), isListed ? count(tally) : "–");
    }
  }
}
