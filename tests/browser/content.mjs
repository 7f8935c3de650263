// What the page says, and how its list is searched and sorted.
import assert from "node:assert/strict";
import { expectListed, page, scenario, visit } from "./reader.mjs";
import { bugTitled, jobs, nameWithMarkup, openBugs, report } from "./site.mjs";

/**
 * Follows a link to the bug, and returns its facts by their labels.
 * @param {{id: string}} bug
 */
async function factsOf(bug) {
  await visit(`#bug-${bug.id}`);
  const [labels, texts] = await Promise.all(["dt", "dd"].map((tag) => page.locator(`[open] ${tag}`).allInnerTexts()));
  return Object.fromEntries(labels.map((label, at) => [label, texts[at]]));
}

scenario("the search takes the keyboard, and finds ids and names with markup", async () => {
  await expectListed(openBugs);
  await page.keyboard.press("/");
  await page.keyboard.insertText(openBugs[0].id.toUpperCase());
  await expectListed([openBugs[0]]);
  await page.getByLabel("Search").fill("no-such-bug");
  assert.equal(await page.locator("#matches").textContent(), "Nothing matches.");
  await page.getByLabel("Search").fill(nameWithMarkup);
  await expectListed(openBugs.filter((bug) => bug.examples.some((example) => example.includes(nameWithMarkup))));
  assert.equal(await page.locator("img, script").count(), 1);
});

scenario("a search for a backend finds no other backend's bugs", async () => {
  assert.match(bugTitled(/^\[BPF\] A call to built-in/).examples[0], /riscv64/);
  await page.getByLabel("Show").selectOption("");
  for (const word of ["riscv", "RISC-V", "riscv64"]) {
    await page.getByLabel("Search").fill(word);
    await expectListed(report.bugs.filter((bug) => bug.backends.includes("riscv")));
  }
});

scenario("backends are spelt as LLVM does", async () => {
  const names = await page.getByLabel("Backend").locator("option").allTextContents();
  assert.deepEqual(names, ["All", "AArch64", "ARM", "AVR", "BPF", "Hexagon", "RISC-V"]);
});

scenario("the list is filtered and sorted, and so are tables", async () => {
  await page.getByLabel("Show").selectOption("gap");
  await expectListed(report.bugs.filter((bug) => bug.verdict === "gap"));
  for (const status of ["new", "fixed", "changed"]) {
    await page.getByLabel("Show").selectOption(status);
    await expectListed(report.bugs.filter((bug) => bug.verdict === "bug" && bug.status === status));
  }
  await page.getByLabel("Show").selectOption("");
  await page.getByLabel("Sort by").selectOption("jobs");
  await expectListed([...report.bugs].sort((a, b) => b.sweep_count - a.sweep_count));

  const table = page.locator("#outcomes + .table");
  for (const direction of [-1, 1]) {
    await table.getByRole("button", { name: "Jobs" }).press("Enter");
    const counts = (await table.locator("td.number").allTextContents()).map(Number);
    assert.ok(new Set(counts).size > 1);
    assert.deepEqual(counts, [...counts].sort((a, b) => direction * (a - b)));
  }
});

scenario("a fixed bug has its cause, where it passes, its LLVMs in order and a command to copy", async () => {
  const bug = bugTitled(/HexagonISD::PTRUE/);
  const facts = await factsOf(bug);
  assert.match(facts.Cause, /^llvm: /);
  assert.match(facts["Fails on"], /^LLVM 16[.\d]+, 19[.\d]+$/);
  assert.match(facts["Passes on"], /^LLVM 22[.\d]+$/);
  const versions = await page.locator("[open] td:first-child").allInnerTexts();
  assert.deepEqual(versions.map(parseFloat).map(Math.trunc), [16, 19, 22]);
  assert.match(await page.locator("[open]").innerText(), /does not show on \d other targets: aarch64/);

  const command = page.locator("[open] h4", { hasText: "Command" });
  await command.getByRole("button", { name: "Copy" }).click();
  await command.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), bug.command);
});

scenario("a changed bug leads to what it became, and its grid explains “other”", async () => {
  const change = report.changes.changed.find(({ before }) => before?.includes("fmaximum"));
  const [before, after] = [change?.was, change?.id].map((id) => report.bugs.find((bug) => bug.id === id));
  assert.ok(change && before && after);
  const row = await page.locator("#failing-in-another-way + .table tr", { hasText: after.id }).innerText();
  assert.deepEqual(row.split("\t"), [after.id, "llvm", change.before, change.after]);
  const facts = await factsOf(before);
  assert.match(facts.Cause, /^llvm: /);
  assert.equal(facts.Became, `${after.id} ${change.after}`);
  assert.ok((await page.locator("[open] td").allInnerTexts()).includes("other"));
  assert.match(await page.locator("[open]").innerText(), /other: .* failed in another way/);
  await page.locator("[open]").getByRole("link", { name: after.id }).click();
  assert.ok((await page.locator(`#bug-${after.id}[open] dl`).innerText()).includes(before.id));
});

scenario("every invalid file is named", async () => {
  const invalid = new Set(jobs.filter((job) => job.outcome === "invalid").map((job) => job.module));
  assert.ok(invalid.size > 5);
  const named = await page.locator("#invalid-and-left-out-files + .table .name").allInnerTexts();
  assert.deepEqual(named, [...invalid].sort());
});
