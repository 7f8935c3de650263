// The view lives in the address, and links lead where they say.
import assert from "node:assert/strict";
import { bugIds, colours, expectListed, expectOnScreen, page, scenario, switchTheme, visit } from "./reader.mjs";
import { jobs, openBugs, report } from "./site.mjs";

async function currentView() {
  return {
    listed: await bugIds(),
    unfolded: await bugIds("#bugs details[open]"),
    search: await page.getByLabel("Search").inputValue(),
    boxes: await page.locator("#controls option:checked").allTextContents(),
    outcomes: await page.locator("#outcomes + .table td").allTextContents(),
  };
}

/** @param {string} id */
async function unfold(id) {
  await page.locator(`#bug-${id} summary`).click();
  await page.waitForURL((url) => url.hash.includes(id));
}

scenario("a reload, a shared address, Back and Forward show the same view", async () => {
  const onAvr = report.bugs.filter((bug) => bug.backends.includes("avr"));
  const steps = [
    () => page.getByLabel("Backend").selectOption("avr"),
    () => page.getByLabel("Show").selectOption(""),
    () => unfold(onAvr[0].id),
    () => unfold(onAvr[1].id),
    () => page.locator("#outcomes + .table").getByRole("button", { name: "Outcome" }).click(),
    () => page.getByLabel("Search").pressSequentially("trunc"),
  ];
  const views = [await currentView()];
  const addresses = [page.url()];
  for (const step of steps) {
    await step();
    views.push(await currentView());
    addresses.push(page.url());
    assert.notDeepEqual(views.at(-1), views.at(-2));
  }
  assert.deepEqual(views[2].listed, onAvr.map((bug) => bug.id));
  assert.deepEqual(views[4].unfolded, [onAvr[0].id, onAvr[1].id]);

  await page.reload();
  assert.deepEqual(await currentView(), views.at(-1));
  for (const view of views.slice(0, -1).reverse()) {
    await page.goBack();
    assert.deepEqual(await currentView(), view);
  }
  for (const view of views.slice(1)) {
    await page.goForward();
    assert.deepEqual(await currentView(), view);
  }
  for (const step of [1, 5]) {
    await visit(addresses[step]);
    assert.deepEqual(await currentView(), views[step]);
  }
});

scenario("Back from another page keeps the boxes and the list in step", async () => {
  await page.getByLabel("Backend").selectOption("avr");
  const filtered = await currentView();
  await page.getByRole("link", { name: "All reports" }).click();
  await page.getByRole("heading", { name: "Sweep reports" }).waitFor();
  await page.goBack();
  assert.deepEqual(await currentView(), filtered);
});

scenario("a short id opens its bug, and an unknown one says so", async () => {
  const [{ id }] = report.changes.fixed;
  await visit(`#bug-${id.slice(0, 4).toUpperCase()}`);
  assert.deepEqual(await bugIds("#bugs details[open]"), [id]);
  await expectOnScreen(page.locator(`#bug-${id} summary`));
  await visit("#bug-abcdeabcde");
  assert.equal(await page.locator("#matches").textContent(), "Nothing matches.");
  await expectOnScreen(page.locator("#matches"));
});

scenario("the tile of open bugs lists them, also after a link to a fixed one", async () => {
  const [{ id }] = report.changes.fixed;
  for (const goesBack of [true, false]) {
    await page.locator("#fixed + .table").getByRole("link", { name: id }).click();
    assert.deepEqual(await bugIds("#bugs details[open]"), [id]);
    if (goesBack) await page.goBack();
    await page.getByRole("link", { name: "open bugs" }).click();
    await expectListed(openBugs);
    await expectOnScreen(page.locator("#matches"));
  }
});

/**
 * @param {string} architecture
 * @param {string} [level]
 */
function failuresOf(architecture, level) {
  const here = jobs.filter((job) => job.triple.startsWith(architecture) && (!level || job.opt === level));
  return report.bugs.filter((bug) => here.some((job) => job.bug === bug.id));
}

scenario("a target or a cell of the heat map lists its bugs and gaps", async () => {
  const row = (/** @type {string} */ name) => page.locator("#targets-and-levels ~ .table tr", { hasText: name }).first();
  await row("bpfel").locator(".name").click();
  await expectListed(failuresOf("bpfel"));
  await row("avr").locator(".heat").last().click();
  await expectOnScreen(page.getByRole("button", { name: /avr.* at O2 on LLVM 22/ }));
  await page.reload();
  await expectListed(failuresOf("avr", "2"));
  await row("hexagon").locator(".heat").first().click();
  assert.deepEqual([await bugIds(), failuresOf("hexagon", "0")], [[], []]);
  await page.locator("#where").click();
  await expectListed(report.bugs);
});

scenario("published reports link to the index and to older ones, and keep the theme", async () => {
  const light = await colours();
  await switchTheme();
  const dark = await colours();
  assert.notDeepEqual(dark, light);
  const route = [
    ["Older: sweep 2", "Sweep 2 on"],
    ["Older: sweep 1", "Sweep 1 on"],
    ["All reports", "Sweep reports"],
    ["sweep-2", "Sweep 2 on"],
    ["Latest", "Sweep 3 on"],
  ];
  for (const [link, title] of route) {
    await page.getByRole("link", { name: link }).click();
    await page.getByRole("heading", { name: title }).waitFor();
    assert.deepEqual(await colours(), dark);
  }
});
