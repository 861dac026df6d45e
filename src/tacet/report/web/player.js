/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
function part(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** Holds the position in the run and the chosen node, and keeps every panel in step with them. */
class Player {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.position = 0;
    /** @type {number | undefined} Unless the reader picks a node, the panels follow whichever acts. */
    this.picked = undefined;
    /** @type {number | undefined} The animation frame that is due while playing. */
    this.frame = undefined;
    this.slider = part("position", HTMLInputElement);
    this.speed = part("speed", HTMLSelectElement);
    this.chooser = part("node", HTMLSelectElement);
    this.network = new Network(part("network", HTMLCanvasElement), run);
    this.diagram = new SpaceTime(part("diagram", HTMLElement), run);

    this.slider.max = String(run.steps.length);
    // The slowest speed that plays the whole run in about a minute.
    const speeds = [...this.speed.options].map((option) => option.value);
    this.speed.value = speeds.find((speed) => Number(speed) * 60 >= run.steps.length) ?? speeds[speeds.length - 1];
    this.chooser.append(...run.names.map((name, node) => new Option(name, String(node))));
    part("legend", HTMLElement).append(...legend(run));
  }

  /** @param {number} position */
  show(position) {
    const { run } = this;
    this.position = Math.max(0, Math.min(run.steps.length, position));
    const step = this.position === 0 ? undefined : run.steps[this.position - 1];
    const node = this.picked ?? (step ?? run.steps[0])?.node ?? 0;
    const time = step && run.header.timed ? `, time ${Number(step.time.toPrecision(6))}` : "";
    this.slider.value = String(this.position);
    part("counter", HTMLElement).textContent = `Step ${this.position} of ${run.steps.length}${time}`;
    const { sentence, fields } = step ? run.describe(step) : { sentence: "Nothing has happened yet", fields: "" };
    part("now", HTMLElement).replaceChildren(sentence, step ? this.sends(step) : "", html("span", "fields", fields));
    part("node-name", HTMLElement).textContent = run.names[node];
    part("variables", HTMLElement).replaceChildren(...nodeTable(run, node, this.position));
    const { length } = this.diagram.lanes;
    part("lanes", HTMLElement).textContent =
      length < run.names.length ? `${length} of ${run.names.length} nodes: pick one to see its surroundings` : "";
    this.diagram.draw(this.position, 15);
    this.network.draw(this.position, node);
  }

  /** @param {Step} step */
  sends({ sent }) {
    const listed = sent.slice(0, 4).map(({ text, to }) => `${typeOf(text)} to ${this.run.names[to]}`);
    if (sent.length > listed.length) listed.push(`${sent.length - listed.length} more`);
    return sent.length === 0 ? "" : `; sends ${listed.join(", ")}`;
  }

  redraw() {
    this.show(this.position);
  }

  /** @param {number} position */
  goTo(position) {
    this.pause();
    this.show(position);
  }

  /** @param {number | undefined} node */
  pick(node) {
    this.picked = node;
    this.chooser.value = String(node ?? "");
    if (node !== undefined) this.diagram.focusOn(node);
    this.redraw();
  }

  pause() {
    if (this.frame !== undefined) cancelAnimationFrame(this.frame);
    this.frame = undefined;
    part("play", HTMLElement).textContent = "Play";
    part("now", HTMLElement).ariaLive = "polite";
  }

  play() {
    let exact = this.position === this.run.steps.length ? 0 : this.position + 1;
    let last = performance.now();
    const advance = () => {
      const now = performance.now();
      exact += (Math.min(now - last, 250) / 1000) * Number(this.speed.value);
      last = now;
      if (Math.floor(exact) !== this.position) this.show(Math.floor(exact));
      if (this.position === this.run.steps.length) this.pause();
      else this.frame = requestAnimationFrame(advance);
    };
    part("play", HTMLElement).textContent = "Pause";
    part("now", HTMLElement).ariaLive = "off";
    advance();
  }
}

/** @param {Player} player */
function bindControls(player) {
  /** @param {number} factor */
  const zoom = (factor) => {
    player.network.zoomBy(factor);
    player.redraw();
  };
  /** @type {[button: string, key: string, action: () => void][]} */
  const controls = [
    ["first", "Home", () => player.goTo(0)],
    ["back", "ArrowLeft", () => player.goTo(player.position - 1)],
    ["play", " ", () => (player.frame === undefined ? player.play() : player.pause())],
    ["forward", "ArrowRight", () => player.goTo(player.position + 1)],
    ["last", "End", () => player.goTo(Infinity)],
    ["zoom-in", "+", () => zoom(1.6)],
    ["zoom-out", "-", () => zoom(1 / 1.6)],
  ];
  for (const [button, , action] of controls) part(button, HTMLElement).addEventListener("click", action);
  document.addEventListener("keydown", (event) => {
    const control = controls.find(([, key]) => key === event.key);
    const hasOwnUse = event.target instanceof HTMLSelectElement || (event.key === " " && event.target instanceof HTMLButtonElement);
    if (!control || hasOwnUse || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    control[2]();
  });
  player.slider.addEventListener("input", () => player.goTo(player.slider.valueAsNumber));
  player.chooser.addEventListener("change", () => player.pick(player.chooser.value ? Number(player.chooser.value) : undefined));
  player.diagram.container.addEventListener("click", ({ target }) => {
    const row = target instanceof Element ? target.closest("li") : null;
    if (row) player.goTo(Number(row.dataset.step));
  });
  addEventListener("resize", () => player.redraw());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => player.redraw());
}

/**
 * A click on the network picks a node; a drag moves the network once it is zoomed.
 * @param {Player} player
 */
function bindPointer(player) {
  const { network } = player;
  let dragged = 0;
  network.canvas.addEventListener("pointerdown", () => (dragged = 0));
  network.canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (buttons === 0 || network.zoom === 1) return;
    dragged += Math.hypot(movementX, movementY);
    network.pan = [network.pan[0] + movementX, network.pan[1] + movementY];
    player.redraw();
  });
  network.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
    if (dragged < 5) player.pick(network.nodeAt(offsetX, offsetY));
  });
}

const player = new Player(readRun(document));
bindControls(player);
bindPointer(player);
player.show(0);
