// The lists of what is underfoot, carried, and in the open container.
import {brushOf, newCanvas} from "./dom.js";
import {SQUARE} from "./pictures.js";
import {byId, element, setText} from "./shared.js";
import {grams} from "./units.js";

const FLOOR = 0;
const FLAG = {UNPAID: 0x200, OPEN: 0x2000, FIXED: 0x4000, LOCKED: 0x8000};
const UPDATE = {FLAGS: 0x02, WEIGHT: 0x04};

/**
 * @typedef {import("./packet.js").Packet} Packet
 * @typedef {{tag: number, flags: number, face: number, name: string, count: number}} Item
 */

export class Things {
  /**
   * @param {import("./link.js").Link} link
   * @param {import("./pictures.js").Pictures} pictures
   */
  constructor(link, pictures) {
    this.link = link;
    this.pictures = pictures;
    /** @type {Map<number, Item[]>} By the holder's tag. */
    this.lists = new Map();
    this.body = 0;
    this.isStale = false;
    /** @type {Map<string, string>} What each list on the page was made from. */
    this.shown = new Map();
    byId("close").onclick = () => link.command("close");
  }

  clear() {
    this.lists.clear();
    this.shown.clear();
    this.isStale = true;
  }

  /** @param {Packet} packet A `player`. */
  setBody(packet) {
    this.lists.delete(this.body);
    this.body = packet.number(4);
    setText("load", grams(packet.number(4)));
    packet.number(4);  // The face.
    setText("hero", packet.text(packet.number(1)));
  }

  /** @param {Packet} packet An `item2`, which from this server is always a whole list. */
  setList(packet) {
    const holder = packet.number(4), items = [];
    while (packet.hasMore) {
      const [tag, flags, , face] = [4, 4, 4, 4].map(size => packet.number(size));
      const [name] = packet.text(packet.number(1)).split("\0");
      const [, , count] = [2, 1, 4, 2].map(size => packet.number(size));
      items.push({tag, flags, face, name, count});
    }
    this.lists.set(holder, items);
    this.isStale = true;
  }

  /** @param {Packet} packet An `upditem`. */
  update(packet) {
    const [field, , value] = [1, 4, 4].map(size => packet.number(size));
    if (field === UPDATE.WEIGHT) setText("load", grams(value));
    if (field === UPDATE.FLAGS) this.lists.clear();  // A container has closed. New lists follow.
    this.isStale = true;
  }

  // Takes all that is underfoot, or in a container that is open there.
  takeAll() {
    const pack = this.lists.get(this.body) || [];
    const isOpenInPack = pack.some(item => this.lists.has(item.tag));
    this.link.command(isOpenInPack ? "get all from ground" : "get all");
  }

  show() {
    if (!this.isStale) return;
    this.isStale = false;
    const open = [...this.lists.values()].flat().find(item => item.flags & FLAG.OPEN);
    const isNew = open && byId("opened").hidden;
    byId("opened").hidden = !open;
    setText("container-name", open ? `In: ${open.name}` : "");
    this.showList("floor", FLOOR, "Take", this.body);
    this.showList("container", open ? open.tag : -1, "Take", this.body);
    this.showList("pack", this.body, open ? "Put in" : "Drop", open ? open.tag : FLOOR);
    if (isNew) byId("opened").scrollIntoView({block: "nearest"});  // On a phone it is far down.
  }

  /**
   * A list that has not changed is left alone, so that a click on it is not lost.
   * @param {string} id
   * @param {number} holder
   * @param {string} verb
   * @param {number} destination
   */
  showList(id, holder, verb, destination) {
    const items = this.lists.get(holder) || [];
    const drawn = items.map(item => this.pictures.faces.has(item.face));
    const source = JSON.stringify([items, drawn, destination]);
    if (this.shown.get(id) === source) return;
    this.shown.set(id, source);

    const buttons = () => [...byId(id).querySelectorAll("button")];
    const focused = buttons().findIndex(button => button === document.activeElement);
    byId(id).replaceChildren(...items.map(item => this.row(item, verb, destination)));
    if (focused >= 0) (buttons()[focused] || byId("view")).focus();
  }

  /**
   * @param {Item} item
   * @param {string} verb
   * @param {number} destination
   */
  row(item, verb, destination) {
    const icon = newCanvas(SQUARE, SQUARE), picture = this.pictures.faces.get(item.face);
    if (picture) brushOf(icon).drawImage(picture.image, 0, 0, SQUARE, SQUARE);
    const name = (item.count > 1 ? `${item.count} ` : "") + item.name +
                 (item.flags & FLAG.UNPAID ? " (unpaid)" : "");
    const label = this.button("name", name, `examine ${item.tag}`);
    label.title = `Examine ${name}`;
    const isOpen = item.flags & FLAG.OPEN;
    const row = element("li", "", icon, label,
                        this.button("apply", isOpen ? "Close" : "Apply", `apply ${item.tag}`));
    if (item.flags & FLAG.LOCKED) {
      const request = [...new TextEncoder().encode("lock "), 0];
      const tag = [24, 16, 8, 0].map(shift => item.tag >> shift & 0xFF);
      row.append(this.button("move", "Unlock", Uint8Array.from([...request, ...tag])));
    } else if (!(item.flags & FLAG.FIXED) && item.tag !== destination) {
      row.append(this.button("move", verb, `move ${destination} ${item.tag} 0`));
    }
    return row;
  }

  /**
   * @param {string} className
   * @param {string} text
   * @param {string | Uint8Array} packet
   */
  button(className, text, packet) {
    const button = element("button", className, text);
    button.onmousedown = event => event.preventDefault();  // The focus stays where it was.
    button.onclick = () => this.link.send(packet);
    return button;
  }
}
