// What a fleet finds after the one before it was killed.
import assert from "node:assert/strict";
import { sandboxTest } from "../../support/sandbox.ts";
import { addGoal, fleet, landed, MAKE_FILE, refs } from "./support.ts";

sandboxTest(
  "a workspace goal that landed just before a kill loses its branch, and holds nobody up",
  async (box) => {
    box.write("README", "");
    await box.commit();
    await addGoal(box, "a", { scope: "workspace" });
    await box.ok(fleet(box, MAKE_FILE));
    await box.sh(
      `git branch goal/a "$(GIT_COMMITTER_NAME='goal run' git commit-tree -p main~ -m 'Goal a' main^{tree})"`,
    );
    await addGoal(box, "b", { scope: "workspace", needs: ["a"] });
    await box.ok(fleet(box, MAKE_FILE));
    assert.deepEqual([await landed(box), await refs(box)], [["a", "b"], ["refs/heads/main"]]);
  },
);
