// Crossfire's packets: a word, and then a space and data if there is any. Numbers are big-endian.

const decoder = new TextDecoder();

export class Packet {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.data = new Uint8Array(buffer);
    const space = this.data.indexOf(0x20);
    this.word = decoder.decode(space < 0 ? this.data : this.data.subarray(0, space));
    this.at = space < 0 ? this.data.length : space + 1;
  }

  get hasMore() {
    return this.at < this.data.length;
  }

  /** @param {number} size By default, all that is left. */
  bytes(size = this.data.length - this.at) {
    this.at += size;
    return this.data.subarray(this.at - size, this.at);
  }

  /** @param {number} size */
  number(size) {
    return this.bytes(size).reduce((number, byte) => number * 256 + byte, 0);
  }

  /** @param {number} [size] */
  text(size) {
    return decoder.decode(this.bytes(size));
  }
}

/**
 * The packet for a typed command. The server sends `number` back once the command has run.
 * @param {number} number
 * @param {string} line
 */
export function commandPacket(number, line) {
  const packet = new TextEncoder().encode(`ncom ${"\0".repeat(6)}${line}`);
  new DataView(packet.buffer).setUint16("ncom ".length, number);
  return packet;
}
