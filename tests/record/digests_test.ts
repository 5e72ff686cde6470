import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { NO_RESULT, NO_RESULT_DIGEST } from "../../src/record/format/continuation.ts";
import { criteriaDigest, goalStateDigest } from "../../src/record/format/record.ts";
import { newRecord } from "../../src/record/transitions/create.ts";
import { toItem } from "../../src/record/transitions/items.ts";
import { digest, framedDigest, goJson } from "../../src/system/digest.ts";

const seed = { id: "demo", title: "A&B", scope: "workspace", ownerRoot: ".", criteria: [] };
const { goal, snapshots: [criteria] } = newRecord(seed, "2030-01-01T00:00:00Z");
const paused = {
  ...goal,
  status: { ...goal.status, lifecycleGeneration: 3, execution: "paused", criteriaRevision: 2 },
};
const withItems = (items) => ({ ...criteria, spec: { ...criteria.spec, revision: 2, items } });

Deno.test("criteriaDigest() equals the Go implementation's", () => {
  const item = {
    evidenceMethod: "bench",
    statement: "p95 < 2s",
    required: true,
    revision: 1,
    criterionID: "fast",
  };
  assert.equal(
    criteriaDigest(withItems([item])),
    "sha256:0f458b5cd488ec6f45cfe855c9a1b3bd6d9f6d549c7bb7be0d8b449ec1cc1407",
  );
  assert.notEqual(criteriaDigest(withItems([])), criteriaDigest(withItems(null)));
});

Deno.test("goalStateDigest() equals the Go implementation's, until there is an objective or a ledger", () => {
  const plain = "sha256:baa214f0c5904c0759ae61fbd0c6a5b2a4583928b1327386560ade216ba65d96";
  assert.equal(goalStateDigest(paused), plain);
  assert.equal(goalStateDigest({ ...paused, status: { ...paused.status, plans: null } }), plain);
  for (const extra of [{ objective: "x" }, { ledger: [toItem({ item: "a", verify: "b" })] }]) {
    assert.notEqual(goalStateDigest({ ...paused, spec: { ...paused.spec, ...extra } }), plain);
  }
});

Deno.test("toItem() addresses an item by its trimmed content", () => {
  assert.equal(toItem({ item: " Tests pass\n", verify: "\u0085npm test " }).id, "08c5c01b10c3a454");
});

Deno.test("goJson() escapes as Go does", () => {
  assert.equal(
    goJson("<>&\u2028\u2029\b\f\x01/\x7fé"),
    `"\\u003c\\u003e\\u0026\\u2028\\u2029\\b\\f\\u0001/\x7fé"`,
  );
});

Deno.test("digest() gives the same answer before and after it changes to the native hash", () => {
  for (const text of ["", "日本", "x".repeat(300_000), "日本"]) {
    assert.equal(digest(text), `sha256:${createHash("sha256").update(text).digest("hex")}`);
  }
  assert.equal(digest(NO_RESULT), NO_RESULT_DIGEST);
});

Deno.test("framedDigest() frames files in the order of their whole paths", () => {
  const frame = (text) => `\0\0\0\0\0\0\0${String.fromCharCode(text.length)}${text}`;
  const files = new Map([["a/x", "1"], ["a-b/x", "22"]]);
  assert.equal(framedDigest("d", files), digest(["d", "a-b/x", "22", "a/x", "1"].map(frame).join("")));
});
