// Records from the Go implementation's own repository. They are not ours to ship, so these run only beside them.
import { load } from "js-yaml";
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { contract as attempt } from "../../gen/records/goal-attempt.ts";
import { contract as criteria } from "../../gen/records/goal-criteria.ts";
import { contract as goal } from "../../gen/records/goal.ts";
import { decodeStored } from "../../src/system/formats/read-yaml.ts";
import { assertMatches, PROJECT, sandboxTest } from "../support/sandbox.ts";

const REAL = join(PROJECT, "../shared/real");
const KINDS = {
  Goal: [goal, "goal"],
  GoalCriteria: [criteria, "goal-criteria"],
  GoalAttempt: [attempt, "goal-attempt"],
};

sandboxTest("real records, catalogs and proposals open", async (box) => {
  await box.sh(`cp -R '${REAL}/.' . && chmod -R u+w .`);
  assert.equal((await box.ok("validate")).count, 1);
  assert.equal((await box.ok("show")).goal.status.outcome, "achieved");
  assert.equal((await box.ok("list")).total, 1);
  assert.equal((await box.ok("graph")).nodes.length, 1);
  assert.ok((await box.ok("resume --catalog ../catalog.json")).returned > 0);
  assert.equal((await box.ok("learning-proposal --input learning-proposal.json")).kind, "LearningProposal");
  const documents = Object.entries(box.snapshot("documents"));
  assert.ok(documents.length > 5);
  for (const [name, text] of documents) {
    const [contract, schema] = KINDS[load(text).kind];
    assertMatches([`records/${schema}`], load(text));
    decodeStored(contract, text, name);
  }
}, { ignore: !fs.existsSync(REAL) });
