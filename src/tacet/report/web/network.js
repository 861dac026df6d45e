/* exported Network */

/**
 * @typedef {[number, number]} Point
 * @typedef {"absent" | "white" | "query" | "echo"} Look
 * @typedef {{ends: [number, number], steps: number[], looks: Look[]}} Link From each step on, it has that look.
 */

const MARGIN = 34;

/** The network at one position of a run, on a canvas, which stays smooth with thousands of nodes. */
class Network {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Run} run
   */
  constructor(canvas, run) {
    this.canvas = canvas;
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.run = run;
    this.layout = layOut(run.names.length, run.header.links);
    this.shapes = new Map(Object.entries(STATUS_SYMBOLS).map(([status, { path }]) => [status, new Path2D(path)]));
    this.zoom = 1;
    /** @type {Point} In pixels, from the centred position. */
    this.pan = [0, 0];
    /** @type {Point[]} */
    this.points = [];
    this.radius = 0;
    /** @type {Map<string, string>} */
    this.colours = new Map();

    /** @type {Map<number, Link>} */
    this.links = new Map(run.header.links.map((ends) => [this.linkKey(...ends), { ends, steps: [0], looks: ["white"] }]));
    for (const { step, node, sent, link_up: gained, link_down: lost } of run.steps) {
      if (gained !== undefined) this.change(node, gained, step, "white");
      if (lost !== undefined) this.change(node, lost, step, "absent");
      for (const { to, tone } of sent) if (tone === "query" || tone === "echo") this.change(node, to, step, tone);
    }
  }

  /**
   * @param {number} a
   * @param {number} b
   * @param {number} step
   * @param {Look} look
   */
  change(a, b, step, look) {
    const link = this.links.get(this.linkKey(a, b));
    if (!link) return;
    if (look === "white" && link.looks.length === 1) link.looks[0] = "absent";
    link.steps.push(step);
    link.looks.push(look);
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  linkKey(a, b) {
    return Math.min(a, b) * this.run.names.length + Math.max(a, b);
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const zoom = Math.max(1, Math.min(32, this.zoom * factor));
    const kept = zoom === 1 ? 0 : zoom / this.zoom;
    this.pan = [this.pan[0] * kept, this.pan[1] * kept];
    this.zoom = zoom;
    this.canvas.classList.toggle("zoomed", zoom > 1);
  }

  /**
   * The node at a point of the canvas, if there is one within a finger's width.
   * @param {number} x
   * @param {number} y
   */
  nodeAt(x, y) {
    const distances = this.points.map((point) => Math.hypot(point[0] - x, point[1] - y));
    const nearest = Math.min(...distances);
    return nearest <= 24 ? distances.indexOf(nearest) : undefined;
  }

  /**
   * @param {number} position
   * @param {number} selected
   */
  draw(position, selected) {
    this.fit();
    const views = this.run.names.map((_, node) => this.run.view(node, position));
    this.drawLinks(position);
    this.drawPointers(views);
    views.forEach((view, node) => this.drawNode(view, this.points[node]));
    for (const message of this.run.inFlight(position).slice(-3000)) this.drawMessage(message, position);
    this.ring(this.points[selected], this.radius * 1.7 + 5, "--ink", [3, 3]);
    views.forEach((view, node) => (this.radius >= 8 || node === selected) && this.drawLabel(view, node));
  }

  /** Clears the canvas and maps the layout onto it. */
  fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.colours.clear();
    const { x, y } = this.layout;
    const [left, right, top, bottom] = [Math.min(...x), Math.max(...x), Math.min(...y), Math.max(...y)];
    const fitting = Math.min((width - 3 * MARGIN) / (right - left || 1), (height - 3 * MARGIN) / (bottom - top || 1));
    const scale = fitting * this.zoom;
    this.points = Array.from(x, (_, i) => [
      width / 2 + this.pan[0] + (x[i] - (left + right) / 2) * scale,
      height / 2 + this.pan[1] + (y[i] - (top + bottom) / 2) * scale,
    ]);
    const crowd = this.links.size === 0 ? x.length / 3.5 : Math.sqrt(x.length) * 1.15;
    this.radius = Math.max(2, Math.min(11, (0.19 * this.zoom * Math.min(width, height)) / crowd));
  }

  /** @param {string} variable */
  colour(variable) {
    const value = this.colours.get(variable) ?? getComputedStyle(this.canvas).getPropertyValue(variable);
    this.colours.set(variable, value);
    return value;
  }

  /** @param {{colour: string, dash: number[], width: number}} line */
  stroke({ colour, dash, width }) {
    this.pen.strokeStyle = this.colour(colour);
    this.pen.lineWidth = width;
    this.pen.setLineDash(dash);
    this.pen.stroke();
    this.pen.setLineDash([]);
  }

  /** @param {number} position */
  drawLinks(position) {
    const lines = { white: { colour: "--faint", dash: [], width: 1 }, query: TONE_LINES.query, echo: TONE_LINES.echo };
    for (const [look, line] of Object.entries(lines)) {
      for (const { ends, steps, looks } of this.links.values()) {
        if (looks[countUpTo(steps, position) - 1] !== look) continue;
        this.pen.beginPath();
        this.pen.moveTo(...this.points[ends[0]]);
        this.pen.lineTo(...this.points[ends[1]]);
        this.stroke(line);
      }
    }
  }

  /**
   * An arrow from each node to its parent, or to whom it votes for.
   * @param {View[]} views
   */
  drawPointers(views) {
    views.forEach(({ points_to: target }, node) => {
      if (target === undefined || target === node) return;
      if (!this.links.has(this.linkKey(node, target))) {
        this.pen.beginPath();
        this.pen.moveTo(...this.points[node]);
        this.pen.lineTo(...this.points[target]);
        this.stroke({ colour: "--muted", dash: [], width: 1.2 });
      }
      if (this.radius < 5) return;
      const [[x1, y1], [x2, y2]] = [this.points[node], this.points[target]];
      this.pen.save();
      this.pen.translate(x1, y1);
      this.pen.rotate(Math.atan2(y2 - y1, x2 - x1));
      this.pen.scale(this.radius, this.radius);
      this.pen.fillStyle = this.colour("--ink");
      this.pen.fill(new Path2D("M2.5 0L1.6 .42V-.42Z"));
      this.pen.restore();
    });
  }

  /**
   * @param {Point} centre
   * @param {number} radius
   * @param {string} colour
   * @param {number[]} dash
   */
  ring([x, y], radius, colour, dash) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.stroke({ colour, dash, width: dash.length > 0 ? 1.2 : 2.5 });
  }

  /**
   * @param {View} view
   * @param {Point} point
   */
  drawNode({ status, active }, point) {
    const { colour, filled } = STATUS_SYMBOLS[status];
    const shape = /** @type {Path2D} */ (this.shapes.get(status));
    this.pen.save();
    this.pen.translate(...point);
    this.pen.scale(this.radius, this.radius);
    this.pen.fillStyle = this.colour(filled ? colour : "--panel");
    this.pen.fill(shape);
    if (!filled) {
      this.pen.strokeStyle = this.colour(colour);
      this.pen.lineWidth = Math.max(0.18, 1 / this.radius);
      this.pen.stroke(shape);
    }
    this.pen.restore();
    if (active) this.ring(point, this.radius * 1.6, "--blue", []);
  }

  /**
   * The direction in which a label hides no arrow: out of a circle, or into the widest gap between links.
   * @param {number} node
   */
  clearSide(node) {
    const { x, y } = this.layout;
    const peers = [...this.run.neighbours[node]];
    if (this.links.size === 0 || peers.length === 0) return y[node] > 0 ? Math.PI / 2 : -Math.PI / 2;
    const angles = peers.map((peer) => Math.atan2(y[peer] - y[node], x[peer] - x[node])).sort((a, b) => a - b);
    const gaps = angles.map((angle, i) => (angles[i + 1] ?? angles[0] + 2 * Math.PI) - angle);
    const widest = gaps.indexOf(Math.max(...gaps));
    return angles[widest] + gaps[widest] / 2;
  }

  /**
   * @param {View} view
   * @param {number} node
   */
  drawLabel({ queue }, node) {
    const [x, y] = this.points[node];
    const angle = this.clearSide(node);
    const name = this.run.names[node];
    const across = this.radius + 10 + 3.5 * Math.min(name.length, 8);
    this.text(name, [x + across * Math.cos(angle), y + (this.radius + 14) * Math.sin(angle)], "--ink");
    if (!queue) return;
    const names = queue.slice(0, 4).map((waiter) => this.run.names[waiter]);
    this.text(`queue: ${names.join(" ")}${queue.length > 4 ? " …" : ""}`, [x, y + Math.sign(Math.sin(angle)) * (this.radius + 28)], "--amber");
  }

  /**
   * @param {string} text
   * @param {Point} centre
   * @param {string} colour
   */
  text(text, centre, colour) {
    Object.assign(this.pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
    Object.assign(this.pen, { strokeStyle: this.colour("--panel"), lineWidth: 4, lineJoin: "round" });
    this.pen.strokeText(text, ...centre);
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(text, ...centre);
  }

  /**
   * A message in flight, on the right-hand side of its link, named by its type where there is room.
   * @param {Message} message
   * @param {number} position
   */
  drawMessage({ from, to, sentAt, endsAt, tone, text }, position) {
    const [[x1, y1], [x2, y2]] = [this.points[from], this.points[to]];
    const along = 0.25 + (0.55 * (position - sentAt)) / (Math.min(endsAt, this.run.steps.length + 1) - sentAt);
    const angle = Math.atan2(y2 - y1, x2 - x1);
    const aside = this.radius * (from === to ? 2 : 0.7);
    const [x, y] = [x1 + (x2 - x1) * along - aside * Math.sin(angle), y1 + (y2 - y1) * along + aside * Math.cos(angle)];
    this.pen.beginPath();
    this.pen.arc(x, y, Math.max(1.5, this.radius * 0.35), 0, 2 * Math.PI);
    this.pen.fillStyle = this.colour(TONE_LINES[tone].colour);
    this.pen.fill();
    if (this.radius < 8) return;
    const label = this.run.names.length <= 12 ? typeOf(text) : typeOf(text).slice(0, this.links.size === 0 ? 3 : 1);
    this.text(label, [x - 3 * (label.length + 3) * Math.sin(angle), y + 12 * Math.cos(angle)], TONE_LINES[tone].colour);
  }
}
