/* exported STATUS_SYMBOLS, TONE_LINES, html, svg, statusMark, toneLine */

const CIRCLE = "M-1 0A1 1 0 1 0 1 0A1 1 0 1 0-1 0Z";
const SQUARE = "M-.9-.9H.9V.9H-.9Z";

/**
 * Every status has a shape of its own, so colour is never the only cue. Paths have a radius of about 1.
 * @type {Record<Status, {path: string, colour: string, filled: boolean, meaning: string}>}
 */
const STATUS_SYMBOLS = {
  white: { path: CIRCLE, colour: "--muted", filled: false, meaning: "white: not yet reached" },
  red: { path: "M0-1.3L1.3 0L0 1.3L-1.3 0Z", colour: "--red", filled: true, meaning: "red: engaged" },
  green: { path: SQUARE, colour: "--green", filled: true, meaning: "green: has answered" },
  done: { path: `${SQUARE}M-.5 0L-.1 .45L.55-.45`, colour: "--green", filled: false, meaning: "knows the verdict" },
  idle: { path: CIRCLE, colour: "--muted", filled: false, meaning: "idle" },
  waiting: { path: "M0-1.2L1.15 .85H-1.15Z", colour: "--amber", filled: true, meaning: "waits for the lock" },
  holding: {
    path: "M0-1.5L.42-.55L1.43-.46L.67 .22L.88 1.21L0 .7L-.88 1.21L-.67 .22L-1.43-.46L-.42-.55Z",
    colour: "--green",
    filled: true,
    meaning: "holds the lock",
  },
  down: { path: "M-1-1L1 1M1-1L-1 1", colour: "--ink", filled: false, meaning: "down" },
};

/** @type {Record<Tone, {colour: string, dash: number[], width: number, meaning: string}>} */
const TONE_LINES = {
  query: { colour: "--red", dash: [5, 3], width: 1.5, meaning: "query" },
  echo: { colour: "--green", dash: [], width: 2.6, meaning: "echo" },
  basic: { colour: "--blue", dash: [1.5, 3], width: 2, meaning: "basic message" },
  control: { colour: "--violet", dash: [], width: 1.2, meaning: "control message" },
};

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {Status} status
 * @param {number} x
 * @param {number} y
 */
function statusMark(status, x, y) {
  const { path, colour, filled } = STATUS_SYMBOLS[status];
  return svg("path", {
    d: path,
    transform: `translate(${x} ${y}) scale(5.5)`,
    fill: `var(${filled ? colour : "--panel"})`,
    stroke: `var(${colour})`,
    "stroke-width": 0.27,
  });
}

/**
 * @param {Tone} tone
 * @param {string} path
 */
function toneLine(tone, path) {
  const { colour, dash, width } = TONE_LINES[tone];
  return svg("path", {
    d: path,
    fill: "none",
    stroke: `var(${colour})`,
    "stroke-width": width,
    "stroke-dasharray": dash.join(" "),
  });
}
