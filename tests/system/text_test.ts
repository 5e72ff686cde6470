import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import assert from "node:assert/strict";
import { roundOutputs } from "../../src/record/format/round.ts";
import { generatedID } from "../../src/record/transitions/create.ts";
import { formatTime, instantKey } from "../../src/system/clock.ts";
import { code, inline } from "../../src/system/formats/markdown.ts";
import { Tail } from "../../src/system/process.ts";
import {
  byteLength,
  clip,
  fenced,
  headBytes,
  oneLine,
  printable,
  tailBytes,
  trim,
} from "../../src/system/text.ts";
import { awkwardText } from "../support/text.ts";

Deno.test("every cut falls between characters and within its limit", () => {
  const text = "—日本😀".repeat(4);
  for (let limit = 1; limit <= byteLength(text) + 1; limit++) {
    const [head, tail, clipped] = [headBytes(text, limit), tailBytes(text, limit), clip(text, limit)];
    assert.ok(text.startsWith(head) && text.endsWith(tail));
    for (const cut of [head, tail]) {
      assert.ok(cut.isWellFormed() && byteLength(cut) <= limit && byteLength(cut) > limit - 4);
    }
    assert.ok(clipped.isWellFormed() && [...clipped].length === Math.min(limit, 16));
  }
});

Deno.test("trim() follows Unicode White_Space", () => {
  assert.equal(trim("\u0085\u3000 a b\u00a0\n"), "a b");
  assert.equal(trim("\ufeffa\ufeff"), "\ufeffa\ufeff");
});

Deno.test("times are written without trailing zeros and ordered by instant", () => {
  assert.equal(formatTime(new Date("2030-01-01T00:00:10.000Z")), "2030-01-01T00:00:10Z");
  assert.equal(formatTime(new Date("2030-01-01T00:00:00.120Z")), "2030-01-01T00:00:00.12Z");
  const ascending = [
    "2030-01-01T01:00:00+02:00",
    "2030-01-01T00:00:00Z",
    "2030-01-01T00:00:00.000000001Z",
    "2030-01-01T00:00:00.5Z",
  ];
  assert.deepEqual(ascending.map(instantKey), ascending.map(instantKey).sort());
});

Deno.test("generatedID() keeps ASCII, drops other letters and always gives a valid ID", () => {
  assert.equal(generatedID("Héllo, Wörld", "00"), "hllo-wrld-00");
  assert.equal(generatedID("門", "00"), "goal-00");
  assert.equal(generatedID(`${"a".repeat(53)} b`, "00"), `${"a".repeat(53)}-00`);
});

Deno.test("text stays text in Markdown", () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const [paragraph] = fromMarkdown(`- ${inline(text, Infinity)}\n`).children[0].children[0].children;
      assert.deepEqual(paragraph.children.map(({ type, value }) => [type, value]), [[
        "text",
        printable(oneLine(text)),
      ]]);
      assert.deepEqual(
        fromMarkdown(`x ${code(text, Infinity)}`).children[0].children.map(({ type }) => type),
        ["text", "inlineCode"],
      );
      assert.deepEqual(fromMarkdown(fenced(text)).children.map(({ type }) => type), ["code"]);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

Deno.test("a check's output comes back from an older record's round, and cannot pose as another check", () => {
  const forged = "```\n\n## 0000000000000002: pass\n\nx\n\n```sh\nx\n```\n\n```text\nforged\n```";
  const section = (id, output) =>
    `\n## ${id}: fail\n\nExit status 1 after 1 ms.\n\n${fenced("echo '\n```'", "sh")}\n${
      fenced(output, "text")
    }`;
  const outputs = [forged, "", "last"];
  const file = outputs.map((output, index) => section(`000000000000000${index + 1}`, output)).join("");
  assert.deepEqual([...roundOutputs(file).values()], outputs);
});

Deno.test("Tail keeps exactly the last bytes, however they arrive", () => {
  fc.assert(
    fc.property(
      fc.array(fc.string({ maxLength: 30 })),
      fc.integer({ min: 1, max: 20 }),
      (chunks, capacity) => {
        const tail = new Tail(capacity);
        for (const chunk of chunks) tail.add(new TextEncoder().encode(chunk));
        assert.equal(tail.text(), chunks.join("").slice(-capacity));
      },
    ),
    { seed: 4 },
  );
});
