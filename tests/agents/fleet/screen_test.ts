// What the screen holds back from a commit, and what it lets through.
import assert from "node:assert/strict";
import { screen } from "../../../src/agents/fleet/screen.ts";
import { sandboxTest } from "../../support/sandbox.ts";

const TOKEN = `ghp_${"aB3dE5gH7j".repeat(3)}K9mN1p`;
const OLD_TOKEN = TOKEN.replace("K9", "Z8");

sandboxTest("screen() holds back each kind of file, and only those", async (box) => {
  await box.sh(`printf '.env\\n*.key\\n' > .gitignore; mkdir sub; echo cache > sub/.gitignore
    echo API_KEY=plain-but-private > .env; echo ${OLD_TOKEN} > fixture; echo 1 > code
    head -c 6000000 /dev/zero > moved.bin; git add -A; git commit -qm base`);
  const [base, tree] = (await box.sh(`git rev-parse HEAD
    : > .gitignore; rm sub/.gitignore; touch a.key sub/cache cache "$(printf 'caf\\351.key')"
    echo ${TOKEN} >> code; echo plain-but-private > copied; echo DB_PASSWORD=hunter22 > .env.local
    echo DB_PASSWORD=changeme > .env.example; echo more >> fixture; cp fixture fixture2; git mv moved.bin there.bin
    head -c 6000001 /dev/zero > new.bin; head -c 6000002 /dev/zero > approved.bin
    git init -q inner; git -C inner commit -q --allow-empty -m x
    git add -A 2>/dev/null; git write-tree`)).split("\n");
  const screened = await screen(
    { top: box.root, base, given: [".env"], approved: ["approved.bin"] },
    base,
    tree,
  );
  assert.deepEqual(Object.fromEntries(screened.held.map(({ path, reason }) => [path, reason])), {
    ".env": "ignored",
    "a.key": "ignored",
    "caf\ufffd.key": "ignored",
    "sub/cache": "ignored",
    ".env.local": "credential",
    "code": "credential",
    "copied": "credential",
    "new.bin": "large",
    "inner": "nested",
  });
  assert.equal(
    await box.sh(`git diff --name-only --no-renames --diff-filter=AM ${base} ${screened.tree}`),
    ".env.example\n.gitignore\napproved.bin\ncache\nfixture\nfixture2\nthere.bin\n",
  );
});
