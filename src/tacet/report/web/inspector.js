/* exported legend, nodeTable */

/**
 * @param {Run} run
 * @param {View} view
 * @returns {Map<string, string>}
 */
function factsOf(run, view) {
  const lock = run.header.nodes[0].state.status === "idle";
  const facts = new Map([["state", view.status + (view.active ? ", active" : "")]]);
  if (view.points_to !== undefined) facts.set(lock ? "votes for" : "parent", run.names[view.points_to]);
  if (view.queue) facts.set("waiting here", view.queue.map((node) => run.names[node]).join(", "));
  // The leading space keeps a protocol's variable apart from a fact of the same name.
  for (const [name, value] of Object.entries(view.variables)) facts.set(` ${name}`, value);
  return facts;
}

/**
 * A node's variables at a position, with the earlier value of each that the step there changed.
 * @param {Run} run
 * @param {number} node
 * @param {number} position
 */
function nodeTable(run, node, position) {
  const before = factsOf(run, run.view(node, Math.max(0, position - 1)));
  return [...factsOf(run, run.view(node, position))].map(([name, value]) => {
    const changed = before.get(name) !== value;
    const was = changed ? [html("span", "muted", ` was ${before.get(name) ?? "none"}`)] : [];
    return html("div", changed ? "changed" : "", html("dt", "", name.trim()), html("dd", "", value, ...was));
  });
}

/**
 * A key to the symbols that this run uses.
 * @param {Run} run
 */
function legend(run) {
  /**
   * @param {Node} symbol
   * @param {string} meaning
   */
  const entry = (symbol, meaning) => html("li", "", svg("svg", { width: 24, height: 18 }, symbol), meaning);
  const views = [...run.header.nodes, ...run.steps].map(({ state }) => state);
  const statuses = /** @type {Status[]} */ (Object.keys(STATUS_SYMBOLS));
  const tones = /** @type {Tone[]} */ (Object.keys(TONE_LINES));
  const ring = svg("circle", { cx: 12, cy: 9, r: 7, fill: "none", stroke: "var(--blue)", "stroke-width": 2.5 });
  const pointer = svg("path", { d: "M18 9L8 13V5Z", fill: "var(--ink)" });
  const pointsAt = views[0].status === "idle" ? "votes for" : "to its parent";
  return [
    ...statuses
      .filter((status) => views.some((view) => view.status === status))
      .map((status) => entry(statusMark(status, 12, 9), STATUS_SYMBOLS[status].meaning)),
    ...(views.some((view) => view.active) ? [entry(ring, "ringed: active")] : []),
    ...(views.some((view) => view.points_to !== undefined) ? [entry(pointer, pointsAt)] : []),
    ...tones
      .filter((tone) => run.messages.some((message) => message.tone === tone))
      .map((tone) => entry(toneLine(tone, "M1 9H23"), TONE_LINES[tone].meaning)),
  ];
}
