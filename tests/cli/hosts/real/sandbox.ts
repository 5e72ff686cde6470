// `goal` inside Codex's own sandbox, where `.git` is read-only and nothing has been granted.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { shellWord } from "../../../../src/system/text.ts";
import { GOAL, sandboxTest } from "../../../support/sandbox.ts";

for (const [place, cwd] of Object.entries({ "the main worktree": ".", "a linked worktree": "../side" })) {
  for (const scope of ["workspace", "project"]) {
    sandboxTest(
      `codex sandbox: a ${scope} goal is finished in ${place}, and then brought home`,
      async (box) => {
        box.env.PATH = `${Deno.env.get("HOST_PROGRAMS")}:${dirname(GOAL)}:${box.env.PATH}`;
        box.write("a.txt", "a\n");
        await box.commit();
        await box.sh("git worktree add -q ../side; mkdir ~/.codex");
        const inside = (script) =>
          box.sh(`codex sandbox -c sandbox_mode=workspace-write -- sh -ec ${shellWord(script)}`, { cwd });

        await inside(`if touch "$(git rev-parse --git-common-dir)/probe"; then exit 1; fi`);
        await inside(
          `goal init --scope ${scope} --goal-id g --title Greet --item Greets --verify 'test -f greeting'`,
        );
        await inside("goal note --message 'Remember the marmalade'");
        await inside("if goal verify; then exit 1; fi; touch greeting; goal verify");
        assert.equal(JSON.parse(await inside("goal finish")).outcome, "achieved");
        assert.ok(box.exists(`${cwd}/.goal`) && !box.exists(".git/goal"));

        await box.ok("list", { cwd });
        assert.ok(!box.exists(`${cwd}/.goal`), "something was left behind");
        // A workspace goal belongs to the repository, so the other worktree has it now.
        const from = { cwd: scope === "project" ? cwd : cwd === "." ? "../side" : "." };
        assert.equal((await box.ok("show g", from)).goal.status.outcome, "achieved");
        assert.match(await box.ok("brief g", from), /Remember the marmalade/);
        assert.equal((await box.ok("ledger list g", from)).items[0].seenFailing, true);
      },
    );
  }
}
