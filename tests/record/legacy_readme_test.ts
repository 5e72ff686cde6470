import assert from "node:assert/strict";
import { parseLegacyReadme } from "../../src/record/transitions/migration.ts";

const README = `---
tags: draft
---
Store \`v2\`
==========

\`\`\`sh
# not a title
\`\`\`

### Definition of DONE ###

1. [x] Must never
   lose data
2) Reads *old* files
lazily continued

+ [ ] Fast
  - under 2 s
    on a laptop

\`\`\`
- not a criterion
\`\`\`

#### Out of scope

- Sync

## Diary

- Monday
`;

for (const [name, text] of [
  ["as it is", README],
  ["with a BOM and CRLF", `\ufeff${README.replaceAll("\n", "\r\n")}`],
]) {
  Deno.test(`parseLegacyReadme() reads a README ${name}`, () => {
    assert.deepEqual(parseLegacyReadme(text), {
      titles: ["Store `v2`"],
      statements: [
        "Must never lose data",
        "Reads *old* files lazily continued",
        "Fast\n- under 2 s on a laptop",
      ],
      skipped: ["Out of scope"],
    });
  });
}

Deno.test("parseLegacyReadme() takes a level-1 criteria heading for a section, not a second title", () => {
  assert.deepEqual(parseLegacyReadme("# Shed\n\n# Acceptance criteria\n\n- Dry\n"), {
    titles: ["Shed"],
    statements: ["Dry"],
    skipped: [],
  });
});

for (
  const [name, text, statements, skipped] of [
    [
      "prefers the plain heading",
      "# Set acceptance criteria\n\n- x\n\n### Why acceptance criteria\n- y\n## Acceptance criteria\n- a",
      ["a"],
      ["Set acceptance criteria", "Why acceptance criteria"],
    ],
    [
      "takes grouped criteria",
      "# T\n## Acceptance criteria\n### Speed\n- a\n### Out of scope\n#### UI\n- x\n### Size\n- b",
      ["a", "b"],
      ["UI"],
    ],
    [
      "keeps items that start like other Markdown",
      "# T\n## Definition of done\n-\u00a0a\n- > 90% covered\n- # of errors is 0\n- <div> renders",
      ["a", "> 90% covered", "# of errors is 0", "<div> renders"],
      [],
    ],
    [
      "names items that it cannot take",
      "# T\n## Definition of done\n<details>\n- hidden\n</details>",
      [],
      ["line 4"],
    ],
  ]
) {
  Deno.test(`parseLegacyReadme() ${name}`, () => {
    const found = parseLegacyReadme(text);
    assert.deepEqual([found.statements, found.skipped], [statements, skipped]);
  });
}
