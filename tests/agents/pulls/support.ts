// A project whose `origin` is on the scripted forge, and what its people do there.
import { sandboxTest } from "../../support/sandbox.ts";
import { calls, fleet, MAKE_FILE, ORIGIN, publish } from "../fleet/support.ts";
import { REPOSITORY, Server } from "./server.ts";

/** `prepare` makes the goals. `body` gets the box, and the server with a few ways to act on it. */
export function pullTest(name, prepare, body) {
  sandboxTest(name, async (box) => {
    await prepare(box);
    await publish(box);
    await using server = new Server(box, `${box.base}/origin.git`);
    await box.sh(`git remote set-url origin ${REPOSITORY}.git; git clone -q ../origin.git ../person`);
    const args = (script = MAKE_FILE) => fleet(box, script, "--pr", "--reviewer", "none", "--json");
    await body(box, {
      server,
      args,
      /** Gives the results by goal, and the goals whose agents were called. */
      async run(script, options) {
        const before = calls(box).length;
        const { json, code, stderr } = await box.run(args(script), options);
        if (!json) throw new Error(stderr);
        const results = Object.fromEntries(json.goals.map((result) => [result.goalID, result]));
        return { ...results, code, why: json.whySkipped, called: calls(box).slice(before).sort() };
      },
      origin: (script) => box.sh(script, ORIGIN),
      /** Runs `script` on a branch in a person's clone, then commits and pushes what it did. */
      person: (branch, script, message = "By a person") =>
        box.sh(
          `git fetch -qp; git checkout -qB ${branch} origin/${branch}; ${script}
          git add -A; git diff --cached --quiet || git commit -qm '${message}'; git push -qf origin ${branch}`,
          { cwd: "../person" },
        ),
    });
  });
}
