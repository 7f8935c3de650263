// One browser tab, and what a reader can do and see in it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { chromiumPath, site } from "./site.mjs";

const browser = await chromium.launch({
  executablePath: chromiumPath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(() => browser.close());

export const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
page.setDefaultTimeout(60_000);

/** @type {string[]} */
const problems = [];
page.on("console", (message) => problems.push(`console: ${message.text()}`));
page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => request.url().startsWith(site) || problems.push(`request: ${request.url()}`));

let visits = 0;

/**
 * Loads ADDRESS afresh, as one who was sent it does. A new fragment alone would not.
 * @param {string} address
 */
export async function visit(address) {
  const url = new URL(address, `${site}latest.html`);
  url.search = `visit=${++visits}`;
  await page.goto(url.href);
}

/**
 * A test that begins on the latest report, and in which the browser must have no complaint.
 * @param {string} name
 * @param {() => Promise<void>} steps
 */
export function scenario(name, steps, size = { width: 1200, height: 800 }) {
  test(name, async () => {
    await page.setViewportSize(size);
    await page.emulateMedia({ media: null, colorScheme: "light" });
    await visit("");
    await steps().finally(() => page.evaluate(() => localStorage.clear()));
    assert.deepEqual(problems.splice(0), []);
  });
}

/** @param {string} selector */
export function bugIds(selector = "#bugs details") {
  return page.locator(selector).evaluateAll((bugs) => bugs.map((bug) => bug.id.slice("bug-".length)));
}

/** @param {{id: string}[]} bugs */
export async function expectListed(bugs) {
  assert.notEqual(bugs.length, 0, "the sweep gives this step nothing to show");
  assert.deepEqual(await bugIds(), bugs.map((bug) => bug.id));
}

/** @param {import("playwright-core").Locator} element */
export async function expectOnScreen(element) {
  const [box, screen] = [await element.boundingBox(), page.viewportSize()];
  assert.ok(box && screen && box.y >= 0 && box.y + box.height <= screen.height, `${element} is off the screen`);
}

export function colours() {
  return page.evaluate(() => {
    const { color, backgroundColor } = getComputedStyle(document.body);
    return { color, backgroundColor };
  });
}

export function switchTheme() {
  return page.getByRole("button", { name: "Light or dark" }).click();
}
