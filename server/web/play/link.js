// The WebSocket to the server. It tries again by itself whenever the connection is lost.
import {Packet, commandPacket} from "./packet.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const NORMAL_CLOSURE = 1000;

// A server that has been silent for PROBE_AFTER_MS is asked a question. STALLED_AFTER_MS and
// DEAD_AFTER_MS count from that question. A guest who connects anew has lost their things, so a
// stalled server gets a long time to recover.
const PROBE_AFTER_MS = 2000;
const STALLED_AFTER_MS = 3000;
const DEAD_AFTER_MS = 60000;
const HANDSHAKE_MS = 10000;

/**
 * @typedef {object} Listener
 * @property {() => void} opened
 * @property {(packet: Packet) => void} received
 * @property {(isStalled: boolean) => void} stalled
 * @property {(failures: number) => void} lost So many times in a row. Another try follows.
 * @property {() => void} dismissed The server has ended it on purpose, so no try follows.
 */

export class Link {
  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
    /** @type {WebSocket | null} */
    this.socket = null;
    this.heardAt = this.probedAt = this.failures = this.sent = this.answered = 0;
    this.isTicking = this.isStalled = false;
    setInterval(() => this.watch(), 1000);
  }

  connect() {
    if (this.socket) return;
    const url = new URL("ws", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = this.socket = new WebSocket(url);
    this.probedAt = performance.now();
    this.sent = this.answered = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.listener.opened();
    socket.onmessage = event => this.receive(new Packet(event.data));
    socket.onclose = event => this.end(event.code === NORMAL_CLOSURE);
  }

  /** @param {Packet} packet */
  receive(packet) {
    this.heardAt = performance.now();
    this.probedAt = this.failures = 0;
    this.setStalled(false);
    if (packet.word === "tick") this.isTicking = true;
    if (packet.word === "comc") this.answered = packet.number(2);
    this.listener.received(packet);
  }

  // The listener is not told, and no other try follows.
  hangUp() {
    if (!this.socket) return;
    this.socket.onopen = this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = null;
    this.isTicking = this.isStalled = false;
  }

  /** @param {boolean} isOnPurpose */
  end(isOnPurpose) {
    this.hangUp();
    if (isOnPurpose) {
      this.listener.dismissed();
      return;
    }
    // The waits differ, so that a crowd does not come back all at once.
    const wait = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
    setTimeout(() => this.connect(), wait * (0.5 + Math.random() / 2));
    this.listener.lost(this.failures);
  }

  // A broken network does not close the socket, so silence is the only sign of it.
  watch() {
    if (!this.socket) return;
    const now = performance.now(), isOpen = this.socket.readyState === WebSocket.OPEN;
    if (!this.probedAt) {
      if (now - this.heardAt < PROBE_AFTER_MS) return;
      this.probedAt = now;
      this.send("requestinfo alive");  // A topic that the server does not know is still answered.
    } else if (now - this.probedAt > (isOpen ? DEAD_AFTER_MS : HANDSHAKE_MS)) {
      this.end(false);
    } else if (now - this.probedAt > STALLED_AFTER_MS && this.isTicking) {
      this.setStalled(true);
    }
  }

  /** @param {boolean} isStalled */
  setStalled(isStalled) {
    if (isStalled === this.isStalled) return;
    this.isStalled = isStalled;
    this.listener.stalled(isStalled);
  }

  /**
   * Does nothing while there is no connection.
   * @param {string | Uint8Array} packet
   */
  send(packet) {
    if (!this.socket || this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(typeof packet === "string" ? new TextEncoder().encode(packet) : packet);
  }

  /** @param {string} line */
  command(line) {
    if (!this.isTicking) return;
    this.sent = (this.sent + 1) & 0xFFFF;
    this.send(commandPacket(this.sent, line));
  }

  // Whether every command has run.
  get isIdle() {
    return this.sent === this.answered;
  }
}
