/* exported layOut */

/** @typedef {{x: Float64Array, y: Float64Array}} Layout */

/**
 * Hops from one node to every other. Nodes out of reach count as one hop beyond the farthest.
 * @param {number[][]} adjacent
 * @param {number} source
 */
function hopsFrom(adjacent, source) {
  const hops = new Int32Array(adjacent.length).fill(-1);
  hops[source] = 0;
  const reached = [source];
  for (const node of reached) {
    for (const next of adjacent[node]) {
      if (hops[next] >= 0) continue;
      hops[next] = hops[node] + 1;
      reached.push(next);
    }
  }
  const beyond = hops[reached[reached.length - 1]] + 1;
  return hops.map((count) => (count < 0 ? beyond : count));
}

/**
 * Moves two nodes towards being `hops` apart. Near pairs weigh more.
 * @param {Layout} layout
 * @param {number} a
 * @param {number} b
 * @param {number} hops
 * @param {number} rate
 */
function relax({ x, y }, a, b, hops, rate) {
  const dx = x[a] - x[b];
  const dy = y[a] - y[b];
  const apart = Math.sqrt(dx * dx + dy * dy) || 1e-6;
  const pull = (Math.min(1, rate / (hops * hops)) * (apart - hops)) / (2 * apart);
  x[a] -= pull * dx;
  y[a] -= pull * dy;
  x[b] += pull * dx;
  y[b] += pull * dy;
}

/**
 * Stress layout by stochastic gradient descent (Zheng, Pawar and Goodman), over a sample of the pairs, which
 * bounds its time. The generator is seeded, so a trace always looks the same.
 * @param {Layout} layout
 * @param {number[][]} adjacent
 */
function reduceStress(layout, adjacent) {
  const count = adjacent.length;
  let seed = 1;
  /** @param {number} bound */
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const links = adjacent.reduce((sum, list) => sum + list.length, count);
  const pivotCount = Math.min(count, Math.ceil(8e6 / links));
  const pivots = Array.from({ length: pivotCount }, (_, i) => Math.floor((i * count) / pivotCount));
  const hops = pivots.map((pivot) => hopsFrom(adjacent, pivot));
  const diameter = Math.max(...hops[0]) * 2;
  const rounds = 30;
  for (let round = 0; round < rounds; round++) {
    const rate = diameter ** 2 * (0.05 / diameter ** 2) ** (round / (rounds - 1));
    for (let sample = Math.min(2 * count * count, 200_000); sample > 0; sample--) {
      const pivot = below(pivotCount);
      const node = below(count);
      if (node !== pivots[pivot]) relax(layout, pivots[pivot], node, hops[pivot][node], rate);
    }
    adjacent.forEach((list, node) => list.forEach((next) => relax(layout, node, next, 1, rate)));
  }
}

/**
 * Turns a layout so that its long axis is level, as screens are wide, or so that a square grid stands on a side.
 * @param {Layout} layout
 * @param {[number, number][]} links
 */
function level({ x, y }, links) {
  /** @param {(i: number) => number} term */
  const mean = (term) => x.reduce((sum, _, i) => sum + term(i), 0) / x.length;
  const [midX, midY] = [mean((i) => x[i]), mean((i) => y[i])];
  const stretch = mean((i) => (x[i] - midX) ** 2 - (y[i] - midY) ** 2);
  const shear = 2 * mean((i) => (x[i] - midX) * (y[i] - midY));
  const round = Math.hypot(stretch, shear) < 0.1 * mean((i) => (x[i] - midX) ** 2 + (y[i] - midY) ** 2);
  // Four times a link's angle is the same for all the links of a grid.
  const turns = links.map(([a, b]) => 4 * Math.atan2(y[b] - y[a], x[b] - x[a]));
  const [sines, cosines] = [Math.sin, Math.cos].map((part) => turns.reduce((sum, turn) => sum + part(turn), 0));
  const angle = round ? Math.atan2(sines, cosines) / 4 : Math.atan2(shear, stretch) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  for (const i of x.keys()) [x[i], y[i]] = [x[i] * cos + y[i] * sin, y[i] * cos - x[i] * sin];
}

/**
 * Places the nodes: on a circle if all may talk to all, otherwise so that distance follows hops.
 * @param {number} count
 * @param {[number, number][]} links
 * @returns {Layout}
 */
function layOut(count, links) {
  const angles = Float64Array.from({ length: count }, (_, i) => (2 * Math.PI * i) / count);
  const layout = { x: angles.map(Math.sin), y: angles.map((angle) => -Math.cos(angle)) };
  if (links.length === 0 || links.length === (count * (count - 1)) / 2) return layout;
  /** @type {number[][]} */
  const adjacent = Array.from({ length: count }, () => []);
  for (const [a, b] of links) {
    adjacent[a].push(b);
    adjacent[b].push(a);
  }
  reduceStress(layout, adjacent);
  level(layout, links);
  return layout;
}
