// The page on paper, on a phone, and in the dark.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { bugIds, colours, expectOnScreen, page, scenario, switchTheme, visit } from "./reader.mjs";
import { report } from "./site.mjs";

const A4_WITHIN_MARGINS = { width: 716, height: 1045 };
const PHONE = { width: 390, height: 664 };

const allUnfolded = `#?show=&open=${report.bugs.map((bug) => bug.id).join("+")}`;

/** The start of each table, block of code or control that hides some of itself. */
function cutOff() {
  return page.locator(".table, pre, summary, .top").evaluateAll((boxes) =>
    boxes
      .filter(
        (box) =>
          box.scrollWidth > box.clientWidth ||
          box.getBoundingClientRect().right > document.documentElement.clientWidth ||
          (matchMedia("print").matches && box.scrollHeight > box.clientHeight),
      )
      .map((box) => box.textContent.slice(0, 80)),
  );
}

scenario(
  "paper has whole tables with their headings, whole commands and dark text",
  async () => {
    const light = await colours();
    await visit(allUnfolded);
    await switchTheme();
    const headings = await page.locator("th").allTextContents();
    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    assert.deepEqual(await colours(), light);
    assert.deepEqual(await page.locator("th").allInnerTexts(), headings.map((heading) => heading.trim()));
    assert.equal(await page.locator("th:visible").count(), headings.length);
    assert.deepEqual(await cutOff(), []);
  },
  A4_WITHIN_MARGINS,
);

scenario("a print repeats headings on each page, and has the bugs behind “Show more”", async () => {
  await visit("#?show=&limit=2");
  // So low that the heat map needs a second page.
  const pdf = await page.pdf({ width: "210mm", height: "40mm" });
  const pages = execFileSync("pdftotext", ["-layout", "-", "-"], { input: pdf, encoding: "utf8" }).split("\f");
  const heatMapPages = pages.filter((text) => /( +[\d.]+%){6}/.test(text));
  assert.ok(heatMapPages.length > 1);
  for (const text of heatMapPages) assert.match(text, /Target +Bugs +O0 +O2 +Compiled +In part +Noise +Not tried/);
  for (const { id } of report.bugs) assert.ok(pages.some((text) => text.includes(id)), id);
  assert.equal((await bugIds()).length, 2);
});

scenario(
  "a phone names the new bugs on its first screen, and hides no column",
  async () => {
    assert.ok(report.changes.new.length > 1);
    for (const { title } of report.changes.new) await expectOnScreen(page.getByRole("link", { name: title }));
    await visit(allUnfolded);
    assert.deepEqual(await cutOff(), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
    const shown = page.locator("#targets-and-levels ~ .table").first().locator("tbody tr").first().locator("td:visible");
    const labels = await shown.evaluateAll((cells) => cells.map((cell) => getComputedStyle(cell, "::before").content));
    const columns = ["Target", "Bugs", "O0", "O2", "Compiled", "In part", "Noise", "Not tried"];
    assert.deepEqual(labels, columns.map((column) => `"${column}"`));
    await visit("index.html");
    assert.deepEqual(await cutOff(), []);
  },
  PHONE,
);

scenario(
  "a heat map that is a little too wide stays a table",
  async () => {
    const heatMap = page.locator(".tight:has([data-bugs])");
    assert.equal(await heatMap.locator("th:visible").count(), 8);
    assert.ok(await heatMap.evaluate((frame) => frame.scrollWidth <= frame.clientWidth));
  },
  { width: 780, height: 800 },
);

scenario("the theme follows the system's until the reader switches it", async () => {
  const light = await colours();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notDeepEqual(await colours(), light);
  await switchTheme();
  assert.deepEqual(await colours(), light);
});
