import assert from "node:assert/strict";
import { parseLegacyReadme } from "../../src/domain/transitions/legacy-readme.ts";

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
