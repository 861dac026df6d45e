import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertReadable, DARK_PHONE, DESKTOP, folder, tacet, withPage } from "./harness.js";

const HOSTILE = "<b>&amp;'\"<img src=x>.csv";
writeFileSync(join(folder, HOSTILE), "source,target\n</script><b>,b\nb,c\nc,</script><b>\nc,d\n");
tacet(["study", "--quick", "--graph", HOSTILE, "--out", "study.html"]);

test("the study is readable on a desktop, and on a phone in dark mode", async () => {
  for (const device of [DESKTOP, DARK_PHONE]) {
    await withPage("study.html", device, async (page) => {
      for (const summary of await page.locator("#network summary").all()) await summary.click();
      await assertReadable(page);
    });
  }
});

test("every figure is drawn, and has a conclusion, a command and a link from the contents", () =>
  withPage("study.html", DESKTOP, async (page) => {
    const figures = await page.locator("article").evaluateAll((articles) =>
      articles.map((article) => ({
        id: article.id,
        drawn: article.querySelector(".panels svg :is(use, polyline, rect, path)") !== null,
        concluded: article.querySelector(".conclusions li") !== null,
        command: article.querySelector("details code")?.textContent?.startsWith("tacet "),
        listed: document.querySelector(`nav a[href="#${article.id}"]`) !== null,
      })),
    );
    assert.ok(figures.length > 20);
    const whole = { drawn: true, concluded: true, command: true, listed: true };
    assert.deepEqual(figures, figures.map(({ id }) => ({ id, ...whole })));
    assert.doesNotMatch(await page.locator("main").innerText(), /\b(nan|inf)\b|Fault:/i);
  }));

test("the controls work by mouse and by keyboard", () =>
  withPage("study.html", DESKTOP, async (page) => {
    const figure = page.locator("#lee-size");
    await page.locator('nav a[href="#lee-size"]').click();
    assert.ok(Math.abs((await figure.boundingBox())?.y ?? Infinity) < 40);

    const series = figure.locator("g.s0");
    await figure.getByLabel("Ricart-Agrawala").click();
    assert.equal(await series.isVisible(), false);
    await page.keyboard.press("Space");
    assert.equal(await series.isVisible(), true);

    const command = figure.locator("details code").first();
    assert.equal(await command.isVisible(), false);
    await figure.locator("summary").press("Enter");
    assert.equal(await command.isVisible(), true);

    const [download] = await Promise.all([page.waitForEvent("download"), figure.locator("a.csv").click()]);
    assert.equal(download.suggestedFilename(), "lee-size.csv");
    assert.match(readFileSync(await download.path(), "utf8"), /^algorithm,.*\r?\nricart-agrawala,,0[.0]*,4,1,6[.0]*,/);
  }));

test("no two series of a plot differ by colour alone", () =>
  withPage("study.html", DESKTOP, async (page) => {
    const plots = await page.locator(".plot").evaluateAll((all) =>
      all.map((plot) =>
        [...plot.querySelectorAll(".area g")].map((series) => {
          const line = series.querySelector("polyline");
          return series.querySelector("use")?.getAttribute("href") ?? (line && getComputedStyle(line).strokeDasharray);
        }),
      ),
    );
    assert.ok(plots.length > 20);
    for (const cues of plots) assert.equal(new Set(cues).size, cues.length);
  }));

test("markup in a user's names stays text", () =>
  withPage("study.html", DESKTOP, async (page) => {
    assert.ok((await page.locator("#network-links").innerText()).includes(HOSTILE));
    assert.equal(await page.locator("img, header b, main b").count(), 0);
  }));
