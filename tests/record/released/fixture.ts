// A workspace that the first release wrote, and what that release said of it. Each file is one line of JSON, so
// neither git nor a formatter can change its bytes.
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { sha256Hex } from "../../../src/system/digest.ts";

export const FIXTURE = new URL("workspace.jsonl", import.meta.url);

/**
 * Lays the workspace out in `box` and commits it. Its goals are `project-` and `workspace-` followed by `open`,
 * `proven`, `stalled`, `pending`, `superseded` (with a successor) and `achieved`. A goal's check passes once
 * `src/ID` exists. Gives the release's output by command, such as `show project-open`.
 */
export async function unpackReleased(box) {
  const entries = fs.readFileSync(FIXTURE, "utf8").trim().split("\n").map((line) => JSON.parse(line));
  // A confirmed ledger is named after the absolute path of its goal's folder.
  const confirmedName = (_name, id) =>
    `${id}-${
      sha256Hex(box.path(`${id.startsWith("project") ? "" : ".goal/"}goals/${id}`)).slice(0, 16)
    }.json`;
  for (const { path, text } of entries.filter((entry) => entry.path)) {
    box.write(
      path.replace(/^~/, "../home").replace(/(?<=\/confirmed\/)(.*)-\w{16}\.json$/, confirmedName),
      text,
    );
  }
  await box.commit();
  return Object.fromEntries(entries.filter((entry) => entry.command).map((it) => [it.command, it.output]));
}

export const SECOND = new URL("second.jsonl", import.meta.url);

/**
 * Lays out a repository that the second release wrote, with its home. `changed` and `flaky` are achieved with caveats,
 * `parked` stalled in a fleet, and `open` started on an uncommitted test. Gives the release's output by command.
 */
export function unpackSecond(box) {
  const entries = fs.readFileSync(SECOND, "utf8").replaceAll("$BASE", box.base).trim().split("\n").map((
    line,
  ) => JSON.parse(line));
  for (const { path, bytes } of entries.filter((entry) => entry.path)) {
    box.write(`../${path}`, Buffer.from(bytes, "latin1"));
  }
  fs.mkdirSync(box.path(".git/refs"), { recursive: true });
  return Object.fromEntries(entries.filter((entry) => entry.command).map((it) => [it.command, it.output]));
}
