import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertReadable, DARK_PHONE, DESKTOP, folder, tacet, withPage } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Writes NAME.html, and returns the same run's steps from JSON Lines.
 * @param {string} name
 * @param {string} command
 * @param {number} [status]
 * @returns {Step[]}
 */
function record(name, command, status) {
  tacet([...command.split(" "), "--trace", `${name}.html`, "--trace", `${name}.jsonl`], status);
  const lines = readFileSync(join(folder, `${name}.jsonl`), "utf8").trimEnd().split("\n");
  return lines.slice(1).map((line) => JSON.parse(line));
}

/** @param {Page} page */
const position = async (page) => Number(await page.inputValue("#position"));

/** @param {Page} page */
const picture = (page) => page.locator("#network").evaluate((canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());

const WAVE = "sim termination --graph grid:3x3 --messages 12 --initiators 2 --delay exponential:1 --trials 1";
const wave = record("wave", WAVE);

test("buttons, keys, the slider and the diagram all move through the run", () =>
  withPage("wave.html", DESKTOP, async (page) => {
    const start = await picture(page);
    for (const [button, key, expected] of /** @type {const} */ ([
      ["#last", "End", [wave.length, wave.length]],
      ["#back", "ArrowLeft", [wave.length - 1, wave.length - 2]],
      ["#first", "Home", [0, 0]],
      ["#forward", "ArrowRight", [1, 2]],
    ])) {
      await page.click(button);
      assert.equal(await position(page), expected[0]);
      await page.keyboard.press(key);
      assert.equal(await position(page), expected[1]);
    }
    await page.click("#diagram li[data-step='7']");
    assert.equal(await position(page), 7);
    await page.click("#position");
    assert.ok(Math.abs((await position(page)) - wave.length / 2) <= 1);
    assert.notEqual(await picture(page), start);
    await assertReadable(page);
  }));

test("it plays to the end, and pauses", () =>
  withPage("wave.html", DESKTOP, async (page) => {
    await page.keyboard.press("Space");
    await page.waitForFunction(() => document.querySelector("input")?.value !== "0");
    await page.click("#play");
    assert.equal(await page.textContent("#play"), "Play");
    await page.selectOption("#speed", "1000");
    await page.click("#play");
    await page.getByText(`Step ${wave.length} of`).waitFor();
    assert.equal(await page.textContent("#play"), "Play");
  }));

test("it shows a chosen node's variables at each step", () =>
  withPage("wave.html", DESKTOP, async (page) => {
    await page.selectOption("#node", "4");
    for (const { step, state } of wave.filter(({ node }) => node === 4).slice(0, 6)) {
      await page.locator("#position").fill(String(step));
      const shown = await page.locator("#variables div").allTextContents();
      for (const [name, value] of Object.entries({ state: state.status, ...state.variables })) {
        assert.ok(shown.some((text) => text.startsWith(name + value)), `${name}=${value} is not in ${shown}`);
      }
    }
    await page.selectOption("#node", "");
    await page.click("#network");
    assert.equal(await page.inputValue("#node"), "4", "the middle of a grid is in the middle");
    const whole = await picture(page);
    await page.click("#zoom-in");
    assert.notEqual(await picture(page), whole);
    await page.keyboard.press("-");
    assert.equal(await picture(page), whole);
  }));

test("an overtaken message is marked, in words too", () =>
  withPage("wave.html", DESKTOP, async (page) => {
    const links = new Map(wave.flatMap(({ node, sent }) => sent.map(({ id, to }) => [id, `${node} ${to}`])));
    const overtaken = wave.find(({ received: slow }, index) =>
      wave.slice(0, index).some(({ received: quick }) => slow !== undefined && quick !== undefined && quick > slow && links.get(quick) === links.get(slow)),
    );
    assert.ok(overtaken);
    await page.locator("#position").fill(String(overtaken.step));
    assert.match(await page.innerText("#diagram li.current"), /\(overtaken\)/);
    assert.ok((await page.locator("#diagram path.overtaken").count()) > 0);
  }));

test("on a phone in the dark it is readable, and no two symbols differ only in colour", () =>
  withPage("wave.html", DARK_PHONE, async (page) => {
    await page.tap("#forward");
    assert.equal(await position(page), 1);
    await page.locator("#position").fill("30");
    await assertReadable(page);
    const symbols = await page.locator("#legend svg").evaluateAll((all) => all.map((one) => one.innerHTML.replace(/var\(.*?\)/g, "")));
    assert.ok(symbols.length >= 9);
    assert.equal(new Set(symbols).size, symbols.length);
  }));

test("a node named like markup stays text", async () => {
  const name = "</script><b>";
  writeFileSync(join(folder, "<i>.csv"), `source,target\n${name},<!--\n<!--,&amp;\n`);
  record("names", `sim termination --graph <i>.csv --start-at ${name} --workload none`);
  await withPage("names.html", DESKTOP, async (page) => {
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent("#node-name"), name);
    assert.equal(await page.textContent("h1"), "echo-time on <i>.csv");
    assert.deepEqual((await page.locator("#node option").allTextContents()).slice(1), [name, "<!--", "&amp;"]);
    assert.equal(await page.locator("b, i").count(), 0);
  });
});

test("a lock shows votes and queues", async () => {
  const steps = record("lock", "sim mutex --algorithm maekawa --nodes 7 --load 4 --entries 6");
  const queued = steps.findLast(({ state }) => state.points_to !== undefined && state.queue?.length === 2);
  await withPage("lock.html", DESKTOP, async (page) => {
    await page.locator("#position").fill(String(queued?.step));
    assert.match(await page.innerText("#variables"), /votes for[^]*waiting here/);
    assert.match(await page.innerText("#legend"), /holds the lock/);
  });
});

test("a counterexample plays, from the checker and from its scenario", async () => {
  const found = record("check", "check termination --algorithm echo-priority-as-printed --graph ring:3 --starts 1 --basic 0 --save stuck.scenario", 1);
  assert.deepEqual(record("replay", "replay stuck.scenario", 1), found);
  await withPage("replay.html", DARK_PHONE, async (page) => {
    await page.tap("#last");
    assert.match(await page.innerText("#outcome"), /^Fault: /);
    await assertReadable(page);
  });
});

test("links and nodes come and go", async () => {
  const steps = record("faults", "sim termination --algorithm echo-dynamic --graph ring:6 --joins 1 --new-links 1 --leaves 1 --lose-control 1");
  await withPage("faults.html", DESKTOP, async (page) => {
    await page.locator("#position").fill(String(steps.find(({ lost }) => lost)?.step));
    assert.match(await page.innerText("#now"), /never gets/);
    await page.keyboard.press("End");
  });
});

test("a huge run says that it was shortened", async () => {
  const { stderr } = tacet("sim termination --graph torus:80x80 --workload none --trials 1 --trace huge.html".split(" "));
  await withPage("huge.html", DESKTOP, async (page) => {
    await page.keyboard.press("End");
    assert.ok(stderr.includes(await page.innerText("#shortened")));
  });
});

const kdl = join(process.env.TACET_SHARED_GRAPHS ?? "", "Kdl.gml");
test("a real network of 754 nodes plays whole", { skip: !existsSync(kdl) }, async (context) => {
  tacet(["sim", "termination", "--graph", kdl, "--workload", "sssp", "--trials", "1", "--trace", "kdl.html"]);
  await withPage("kdl.html", DESKTOP, async (page) => {
    assert.equal(await page.locator("#node option").count(), 1 + 754);
    assert.equal(await page.locator("#shortened").count(), 0);
    await page.locator("#position").fill("1500");
    await page.selectOption("#speed", "120");
    const frames = await page.evaluate(async () => {
      document.getElementById("play")?.click();
      /** @type {number[]} */
      const times = [];
      while (times.length < 21) times.push(await new Promise(requestAnimationFrame));
      document.getElementById("play")?.click();
      return times.slice(1).map((time, i) => time - times[i]);
    });
    assert.ok((await position(page)) > 1500);
    context.diagnostic(`median frame: ${frames.sort((a, b) => a - b)[10].toFixed(1)} ms`);
  });
});
