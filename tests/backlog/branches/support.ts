import { encodeWhole } from "../../../src/record/codec/encode.ts";
import { folderOf } from "../../../src/record/codec/folder.ts";
import { loadWhole } from "../../../src/record/codec/load.ts";
import { seal } from "../../../src/record/transitions/guards.ts";
import { digest } from "../../../src/system/digest.ts";

export const SAVE = "git add -A; git commit -qm step";

const TEST =
  `require("node:test")("adds", () => require("node:assert").equal(require("../sum").sum(2, 3), 5));\n`;
export const CHECK = "node --test tests/sum.test.js";
export const FIX = "sed -i.bak 's/a - b/a + b/' sum.js; rm sum.js.bak";

/** A project on `main` with a bug, a test that shows it, and the open goal `g` to fix it. */
export async function buggyProject(box, flags = []) {
  box.write("sum.js", "exports.sum = (a, b) => a - b;\n");
  box.write("tests/sum.test.js", TEST);
  await box.commit();
  await box.init("g", { checks: [CHECK], flags });
  await box.commit();
}

/** Changes a project goal as a forger would: any change, with every digest right. */
export function forge(box, id, change) {
  const folder = `goals/${id}`;
  const { record } = loadWhole(folderOf(folder, new Map(Object.entries(box.snapshot(folder)))));
  const moment = { now: "2030-01-01T00:00:00Z", newAttemptID: `attempt-${digest(id).slice(-12)}` };
  for (const [file, text] of encodeWhole(seal(record, change(record, moment), moment.now), [])) {
    box.write(`${folder}/${file}`, text);
  }
}
