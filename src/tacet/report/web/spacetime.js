/* exported SpaceTime */

const ROW_HEIGHT = 25;
const HEAD_HEIGHT = 26;
// Room for a step's number.
const GUTTER = 40;
const MOST_LANES = 9;

/**
 * A space-time diagram: a lane for each node, a row for each step, time going down. Messages on one link that
 * overtake each other cross.
 */
class SpaceTime {
  /**
   * @param {HTMLElement} container
   * @param {Run} run
   */
  constructor(container, run) {
    this.container = container;
    this.run = run;
    /** @type {number[]} */
    this.lanes = [];
    /** @type {number[]} The steps that happen in a lane. */
    this.rows = [];
    /** @type {Message[]} The messages from lane to lane. */
    this.arrows = [];
    this.laneWidth = 0;
    this.focusOn(run.steps[0]?.node ?? 0);
  }

  /**
   * A large network has lanes only for the nodes nearest to this one.
   * @param {number} centre
   */
  focusOn(centre) {
    const near = new Set([centre]);
    for (const node of near) {
      for (const next of this.run.neighbours[node]) if (near.size < MOST_LANES) near.add(next);
    }
    const everyone = this.run.names.length <= MOST_LANES;
    this.lanes = everyone ? [...this.run.names.keys()] : [...near].sort((a, b) => a - b);
    this.rows = this.lanes.flatMap((node) => this.run.stepsOf[node]).sort((a, b) => a - b);
    this.arrows = this.run.messages.filter(({ from, to }) => this.lanes.includes(from) && this.lanes.includes(to));
  }

  /**
   * Draws the `rowCount` rows around a position, with the later ones faint.
   * @param {number} position
   * @param {number} rowCount
   */
  draw(position, rowCount) {
    const centred = countUpTo(this.rows, position) - Math.ceil(rowCount * 0.6);
    const first = Math.max(0, Math.min(centred, this.rows.length - rowCount));
    const steps = this.rows.slice(first, first + rowCount).map((row) => this.run.steps[row - 1]);
    this.laneWidth = Math.max(24, Math.min(64, (0.38 * this.container.clientWidth) / this.lanes.length));
    const width = GUTTER + this.laneWidth * this.lanes.length;
    const height = ROW_HEIGHT * steps.length + ROW_HEIGHT / 2;

    /** @param {number} step */
    const y = (step) => (countUpTo(this.rows, step) - first - (step === Infinity ? -2 : 0.5)) * ROW_HEIGHT;
    const [from, to] = [steps[0]?.step ?? 0, steps.at(-1)?.step ?? 0];
    const arrows = this.arrows.filter((message) => message.sentAt <= to && message.endsAt >= from).slice(-300);
    const body = svg(
      "svg",
      { y: HEAD_HEIGHT, width, height },
      ...this.lanes.flatMap((node) => this.lane(node, steps, height)),
      ...arrows.map((message) => faintIf(message.sentAt > position, this.arrow(message, y))),
      ...steps.map((step) => faintIf(step.step > position, [this.mark(step, y(step.step))])),
    );
    const size = { width, height: HEAD_HEIGHT + height, "aria-hidden": "true" };
    const picture = svg("svg", size, ...this.lanes.map((node) => this.heading(node)), body);
    const list = html("ol", "", ...steps.map((step) => this.row(step, position, width)));
    list.style.padding = `${HEAD_HEIGHT}px 0 ${ROW_HEIGHT / 2}px`;
    this.container.replaceChildren(html("div", "sheet", list, picture));
  }

  /** @param {number} node */
  x(node) {
    return GUTTER + (this.lanes.indexOf(node) + 0.5) * this.laneWidth;
  }

  /** @param {number} node */
  heading(node) {
    const letters = [...this.run.names[node]];
    const room = Math.floor(this.laneWidth / 7.5);
    const name = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : letters.join("");
    return svg("text", { x: this.x(node), y: HEAD_HEIGHT - 9 }, name);
  }

  /**
   * A node's line, thick while the node is active.
   * @param {number} node
   * @param {Step[]} steps
   * @param {number} height
   */
  lane(node, steps, height) {
    const x = this.x(node);
    const positions = [(steps[0]?.step ?? 1) - 1, ...steps.map((step) => step.step)];
    const busy = positions.map((position, row) =>
      this.run.view(node, position).active ? `M${x} ${(row - 0.5) * ROW_HEIGHT}v${ROW_HEIGHT}` : "",
    );
    return [svg("path", { class: "lane", d: `M${x} 0V${height}` }), svg("path", { class: "lane busy", d: busy.join("") })];
  }

  /**
   * @param {Step} step
   * @param {number} y
   */
  mark(step, y) {
    return statusMark(step.lost ? "down" : step.state.status, this.x(step.node), y);
  }

  /**
   * @param {Message} message
   * @param {(step: number) => number} y
   */
  arrow(message, y) {
    const [x1, y1, x2, y2] = [this.x(message.from), y(message.sentAt), this.x(message.to), y(message.endsAt)];
    // A node's message to itself bows out of its lane.
    const [viaX, viaY] = [(x1 + x2) / 2 + (x1 === x2 ? this.laneWidth * 0.8 : 0), (y1 + y2) / 2];
    const path = `M${x1} ${y1}Q${viaX} ${viaY} ${x2} ${y2}`;
    const degrees = (Math.atan2(y2 - viaY, x2 - viaX) * 180) / Math.PI;
    const head = svg("path", {
      d: "M-6 0L-14 3.5V-3.5Z",
      transform: `translate(${x2} ${y2}) rotate(${degrees})`,
      fill: `var(${TONE_LINES[message.tone].colour})`,
    });
    const glow = { class: "overtaken", d: path, fill: "none", stroke: "var(--amber)", "stroke-width": 8, opacity: 0.3 };
    return [...(message.overtaken ? [svg("path", glow)] : []), toneLine(message.tone, path), head];
  }

  /**
   * @param {Step} step
   * @param {number} position
   * @param {number} indent
   */
  row(step, position, indent) {
    const when = step.step === position ? "current" : step.step > position ? "future" : "";
    const { sentence, fields } = this.run.describe(step);
    const row = html("li", when, html("span", "number", String(step.step)), sentence, html("span", "fields", fields));
    row.dataset.step = String(step.step);
    row.style.cssText = `height:${ROW_HEIGHT}px;line-height:${ROW_HEIGHT}px;padding-left:${indent + 6}px`;
    return row;
  }
}

/**
 * @param {boolean} future
 * @param {Node[]} children
 */
function faintIf(future, children) {
  return svg("g", future ? { class: "future" } : {}, ...children);
}

// Each figure from report::diagram_figure() shows its whole run at once.
for (const figure of document.querySelectorAll("div.spacetime.whole")) {
  const run = readRun(figure);
  new SpaceTime(/** @type {HTMLElement} */ (figure), run).draw(run.steps.length, run.steps.length);
}
