// The published reports under test, and what the command line says of the same sweep.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{id: string, title: string, open: boolean, status: string, verdict: string,
 *            backends: string[], examples: string[], command: string, sweep_count: number}} Bug
 * @typedef {{id: string, was: string, before: string | null, after: string}} Change
 * @typedef {{module: string, triple: string, opt: string, outcome: string, bug: string | null}} Job
 */

export const [chromiumPath, folder, nameWithMarkup] = process.argv.slice(2);

/** @param {string} name */
const read = (name) => readFileSync(resolve(folder, name), "utf8");

export const site = `${pathToFileURL(resolve(folder, "site"))}/`;

/** @type {{bugs: Bug[], changes: {new: Bug[], fixed: Bug[], changed: Change[]}}} */
export const report = JSON.parse(read("site/latest.json"));

/** @type {Job[]} */
export const jobs = read("results.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

export const openBugs = report.bugs.filter((bug) => bug.open);

/** @param {RegExp} title */
export function bugTitled(title) {
  const bug = report.bugs.find((each) => title.test(each.title));
  if (!bug) throw new Error(`the sweep has no bug titled ${title.source}`);
  return bug;
}
