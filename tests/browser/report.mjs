// node report.mjs CHROMIUM REPORT.html REPORT.json NAME
// Uses an HTML report as a reader would. The JSON report of the same sweep says what to expect,
// and NAME is that of a failing module, with markup in it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/**
 * @typedef {{id: string, open: boolean, verdict: string, backends: string[], examples: string[],
 *            command: string, sweep_count: number}} Bug
 */

const [executablePath, html, json, name] = process.argv.slice(2);
const address = pathToFileURL(html).href;
/** @type {{bugs: Bug[], changes: {fixed: Bug[]}}} */
const report = JSON.parse(readFileSync(json, "utf8"));
const openBugs = report.bugs.filter((bug) => bug.open);

const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
page.setDefaultTimeout(120_000);

/** @type {string[]} */
const problems = [];
page.on("console", (message) => problems.push(`console: ${message.text()}`));
page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => request.url().startsWith(address) || problems.push(`request: ${request.url()}`));

/** @param {Bug[]} bugs */
async function expectListed(bugs) {
  assert.notEqual(bugs.length, 0, "the sweep gives this step nothing to show");
  const shown = await page.locator("#bugs details").evaluateAll((all) => all.map((bug) => bug.id));
  assert.deepEqual(shown, bugs.map((bug) => `bug-${bug.id}`));
}

async function searchByKeyboard() {
  await page.keyboard.press("/");
  await page.keyboard.type(openBugs[0].id.toUpperCase());
  await expectListed([openBugs[0]]);
  await page.getByLabel("Search").fill("no-such-bug");
  assert.equal(await page.locator("#matches").textContent(), "Nothing matches.");
  await page.getByLabel("Search").fill(name);
  await expectListed(openBugs.filter((bug) => bug.examples.some((example) => example.includes(name))));
  await page.getByLabel("Search").fill("");
}

async function filterAndSort() {
  const [backend] = openBugs[0].backends;
  await page.getByLabel("Backend").selectOption(backend);
  await expectListed(openBugs.filter((bug) => bug.backends.includes(backend)));
  await page.getByLabel("Backend").selectOption("");
  await page.getByLabel("Show").selectOption("gap");
  await expectListed(report.bugs.filter((bug) => bug.verdict === "gap"));
  await page.getByLabel("Show").selectOption("");
  await page.getByLabel("Sort by").selectOption("jobs");
  await expectListed([...report.bugs].sort((a, b) => b.sweep_count - a.sweep_count));
  await page.getByLabel("Show").selectOption("open");
}

async function sortTable() {
  const table = page.locator("#outcomes + .table");
  for (const direction of [-1, 1]) {
    await table.getByRole("button", { name: "Jobs" }).press("Enter");
    const jobs = (await table.locator("td.number").allTextContents()).map(Number);
    assert.ok(new Set(jobs).size > 1);
    assert.deepEqual(jobs, [...jobs].sort((a, b) => direction * (a - b)));
  }
}

// The list leaves fixed bugs out at first, so these links must change its filter.
async function followLinkAndCopy() {
  const bug = /** @type {Bug} */ (report.bugs.find(({ id }) => id === report.changes.fixed[0].id));
  const command = page.locator(`#bug-${bug.id}[open] h4`, { hasText: "Command" });
  await page.getByRole("link", { name: bug.id }).click();
  await command.waitFor();
  await page.reload();
  await command.getByRole("button", { name: "Copy" }).click();
  await command.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), bug.command);
}

async function switchThemeAndWidth() {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await background();
  assert.notEqual(dark, light);
  await page.emulateMedia({ colorScheme: "light" });
  await page.getByRole("button", { name: "Light or dark" }).click();
  assert.equal(await background(), dark);
  await page.setViewportSize({ width: 360, height: 700 });
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
}

try {
  await page.goto(address);
  await expectListed(openBugs);
  await searchByKeyboard();
  await filterAndSort();
  await sortTable();
  await followLinkAndCopy();
  await switchThemeAndWidth();
  assert.equal(await page.locator("img, script").count(), 1);
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
