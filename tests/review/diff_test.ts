import assert from "node:assert/strict";
import { STATES } from "../../src/review/pictures/picture.ts";
import { fileDiffs } from "../../src/review/views/diff.ts";

for (const [header, path] of [
  ["diff --git a/a b/c.txt b/a b/c.txt", "a b/c.txt"],
  ["diff --git \"a/\\303\\251 \\\"x\\\"\\n\" \"b/\\303\\251 \\\"x\\\"\\n\"", "é \"x\"\n"],
  ["diff --git a/old b/far/new\nrename from old\nrename to far/new", "far/new"],
]) {
  Deno.test(`fileDiffs() reads the name ${JSON.stringify(path)}`, () =>
    assert.deepEqual(fileDiffs({ diff: `${header}\n` }).map((file) => file.path), [path]));
}

Deno.test("fileDiffs() takes no content for a header, and marks untested lines", () => {
  const lines = [" a", "--- b", "+++ c\rdiff --git a/x b/x", " d", "+e", "+f"];
  const diff = `diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -7,3 +7,5 @@\n${lines.join("\n")}\n`;
  const [file, ...others] = fileDiffs({ diff, untested: [{ path: "f", start: 10, end: 11 }] });
  assert.deepEqual([file.added, file.removed, others], [3, 1, []]);
  assert.deepEqual(
    file.lines.slice(-4).map(({ text, number, isUntested }) => [text, number, !!isUntested]),
    [[" d", 9, false], ["\\ Untested: lines 10-11", undefined, false], ["+e", 10, true], ["+f", 11, true]],
  );
});

Deno.test("every state's badge has the contrast that WCAG asks of small text", () => {
  const linear = (value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  const luminance = (colour) =>
    colour.match(/\w\w/g).reduce(
      (sum, hex, n) => sum + [0.2126, 0.7152, 0.0722][n] * linear(parseInt(hex, 16) / 255),
      0.05,
    );
  for (const [state, schemes] of Object.entries(STATES)) {
    for (const pair of Object.values(schemes)) {
      const [a, b] = pair.map(luminance);
      assert.ok(Math.max(a / b, b / a) >= 4.5, `${state}: ${pair}`);
    }
  }
});
