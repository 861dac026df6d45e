// What every test of a page needs: the command, a browser, and the checks that all pages must pass.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").BrowserContextOptions} Device */

/** @type {Device} */
export const DESKTOP = { viewport: { width: 1280, height: 860 } };
/** @type {Device} */
export const DARK_PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, colorScheme: "dark" };

export const folder = mkdtempSync(join(tmpdir(), "tacet-browser-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/**
 * Runs the command in the scratch folder.
 * @param {string[]} words
 * @param {number} [status] The exit status that it must have.
 */
export function tacet(words, status = 0) {
  const result = spawnSync("tacet", words, { cwd: folder, encoding: "utf8" });
  assert.equal(result.status, status, result.error?.message ?? result.stderr);
  return result;
}

/**
 * Opens a page of the scratch folder, and fails on any console message, exception or request.
 * @param {string} file
 * @param {Device} device
 * @param {(page: Page) => Promise<void>} use
 */
export async function withPage(file, device, use) {
  const url = pathToFileURL(join(folder, file)).href;
  const context = await browser.newContext({ ...device, offline: true });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`exception: ${error.stack}`));
  page.on("request", (request) => {
    if (request.url() !== url && !request.url().startsWith("data:")) problems.push(`request: ${request.url()}`);
  });
  try {
    await page.goto(url);
    assert.deepEqual(problems, []);
    await use(page);
    assert.deepEqual(problems, []);
    const name = `${file}-${device.isMobile ? "phone" : "desktop"}.png`;
    const { TACET_SCREENSHOTS: pictures } = process.env;
    if (pictures) await page.screenshot({ path: join(pictures, name), fullPage: true });
  } finally {
    await context.close();
  }
}

/**
 * The page fits its screen, follows the colour scheme, and has no text under 11 pixels or below the contrast
 * of 4.5 that WCAG AA asks for.
 * @param {Page} page
 */
export async function assertReadable(page) {
  const found = await page.evaluate(() => {
    /** @param {string} colour */
    const luminance = (colour) => {
      const [r, g, b] = (colour.match(/[\d.]+/g) ?? []).map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    };
    /** @type {(element: Element) => number} */
    const ground = (element) => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.startsWith("rgba") && element.parentElement ? ground(element.parentElement) : luminance(colour);
    };
    const unreadable = [...document.body.querySelectorAll("*")].filter((element) => {
      const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
      if (!hasText || !element.checkVisibility()) return false;
      const style = getComputedStyle(element);
      const [ink, paper] = [luminance(element instanceof SVGElement ? style.fill : style.color), ground(element)];
      return parseFloat(style.fontSize) < 11 || (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) < 4.5;
    });
    return {
      width: document.documentElement.scrollWidth,
      followsScheme: ground(document.body) < 0.2 === matchMedia("(prefers-color-scheme: dark)").matches,
      unreadable: unreadable.map((element) => element.textContent).slice(0, 5),
    };
  });
  assert.deepEqual(found, { width: page.viewportSize()?.width, followsScheme: true, unreadable: [] });
}
