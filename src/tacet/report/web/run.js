/* exported Run, readRun */

/**
 * The records of a trace, as report/trace_json.cpp writes them. Nodes are indices into the header's list.
 * @typedef {"white" | "red" | "green" | "done" | "idle" | "waiting" | "holding" | "down"} Status
 * @typedef {"control" | "query" | "echo" | "basic"} Tone
 * @typedef {{status: Status, active: boolean, points_to?: number, queue?: number[], 
 *            variables: Record<string, string>}} View
 * @typedef {{id: number, to: number, tone: Tone, text: string}} Sent
 * @typedef {{step: number, time: number, node: number, text: string, received?: number, lost?: boolean,
 *            link_up?: number, link_down?: number, sent: Sent[], state: View}} Step
 * @typedef {{title: string, timed: boolean, nodes: {name: string, state: View}[],
 *            links: [number, number][]}} Header
 * @typedef {Sent & {from: number, sentAt: number, endsAt: number, lost: boolean, overtaken: boolean}} Message
 */

/**
 * How many entries of an ascending list are at most `limit`.
 * @param {number[]} sorted
 * @param {number} limit
 */
function countUpTo(sorted, limit) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A trace, indexed so that the state after any step is quick to find. Position 0 is before step 1. */
class Run {
  /**
   * @param {Header} header
   * @param {Step[]} steps
   */
  constructor(header, steps) {
    this.header = header;
    this.steps = steps;
    this.names = header.nodes.map((node) => node.name);
    /** @type {number[][]} */
    this.stepsOf = this.names.map(() => []);
    /** @type {Message[]} */
    this.messages = [];
    for (const step of steps) this.index(step);
    this.markOvertaken();

    /** @type {Set<number>[]} Nodes that are linked or that exchange a message. */
    this.neighbours = this.names.map(() => new Set());
    for (const [a, b] of [...header.links, ...this.messages.map(({ from, to }) => [from, to])]) {
      if (a === b) continue;
      this.neighbours[a].add(b);
      this.neighbours[b].add(a);
    }
  }

  /** @param {Step} step */
  index(step) {
    this.stepsOf[step.node].push(step.step);
    for (const sent of step.sent) {
      const { id, to, tone, text } = sent;
      const [from, sentAt] = [step.node, step.step];
      this.messages[id] = { id, to, tone, text, from, sentAt, endsAt: Infinity, lost: false, overtaken: false };
    }
    if (step.received === undefined) return;
    this.messages[step.received].endsAt = step.step;
    this.messages[step.received].lost = step.lost === true;
  }

  /** A message is overtaken if one sent after it on the same link arrives before it. */
  markOvertaken() {
    /** @type {Map<number, number>} */
    const firstLaterArrival = new Map();
    for (const message of [...this.messages].reverse()) {
      if (message.lost) continue;
      const link = message.from * this.names.length + message.to;
      const first = firstLaterArrival.get(link) ?? Infinity;
      message.overtaken = first < message.endsAt;
      firstLaterArrival.set(link, Math.min(first, message.endsAt));
    }
  }

  /**
   * @param {number} node
   * @param {number} position
   * @returns {View}
   */
  view(node, position) {
    const taken = countUpTo(this.stepsOf[node], position);
    return taken === 0 ? this.header.nodes[node].state : this.steps[this.stepsOf[node][taken - 1] - 1].state;
  }

  /** @param {number} position */
  inFlight(position) {
    return this.messages.filter((message) => message.sentAt <= position && position < message.endsAt);
  }

  /**
   * What a step did, as a sentence that starts with its node's name, and the fields of what it received.
   * @param {Step} step
   */
  describe(step) {
    const parts = [];
    let fields = "";
    if (step.received !== undefined) {
      const { text, from, overtaken } = this.messages[step.received];
      const verb = step.lost ? "never gets" : "gets";
      parts.push(`${verb} ${typeOf(text)} from ${this.names[from]}${overtaken ? " (overtaken)" : ""}`);
      fields = text.slice(typeOf(text).length);
    }
    if (step.text) parts.push(step.text);
    return { sentence: `${this.names[step.node]} ${parts.join("; ")}`, fields };
  }
}

/** @param {string} message A message's text, whose first word is its type. */
function typeOf(message) {
  return message.split(" ", 1)[0];
}

/**
 * Reads the trace that report::trace_data() put inside an element.
 * @param {ParentNode} parent
 */
function readRun(parent) {
  const [header, ...steps] = JSON.parse(parent.querySelector("script.trace")?.textContent ?? "");
  return new Run(header, steps);
}
