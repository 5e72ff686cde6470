import { contract } from "../../gen/commands/finish.ts";
import type { Achievement } from "../../gen/types.ts";
import { passGate } from "../app/finish.ts";
import { checkItems } from "../app/verify.ts";
import { checkClaim } from "../model/gate/finish.ts";
import { requireVersion } from "../model/transitions/guards.ts";
import { readGoal } from "../stores/codec/load.ts";
import { takeLease } from "../stores/folder/lease.ts";
import { selectGoal } from "../stores/folder/select.ts";
import { holding } from "../system/locks.ts";
import { checksText } from "../views/terminal/ledger.ts";
import { defineCommand } from "./command.ts";
import { importEvidence } from "./shared/inputs.ts";
import { referenceTo } from "./shared/reference.ts";

export default defineCommand({
  summary: "Run every check again, and achieve the goal if all pass",
  details: "Otherwise it records the results, leaves the goal open and says what is missing. "
    + "Required criteria in prose need --pass and --evidence, and are recorded as asserted.",
  input: contract,
  outputs: ["outputs/achievement"],
  argument: "goal",
  csv: ["pass", "evidence"],
  effect: "exec",
  examples: ["", "--pass criterion-001 --evidence review.md"],
  async run(input, ws): Promise<Achievement> {
    const dir = await selectGoal(ws, input);
    const claim = {
      pass: input.pass,
      evidence: await importEvidence(ws, input.evidence),
      alreadyMet: input.alreadyMet,
    };
    return holding([() => takeLease(ws, dir, false)], async () => {
      const began = await readGoal(ws, dir, { thorough: true });
      requireVersion(began, input.expectedResourceVersion);
      checkClaim(began, claim);
      const round = began.goal.spec.ledger && await checkItems(ws, dir, began, input);
      const { record, refusal } = await passGate(ws, dir, { ...input, began, round, claim });
      if (refusal) throw refusal;
      return {
        ...referenceTo(record),
        outcome: "achieved",
        attemptID: record.goal.status.acceptedAttemptID,
        tree: round?.tree,
        items: round?.checks ?? [],
        asserted: input.pass,
        alreadyMet: input.alreadyMet || undefined,
      };
    });
  },
  text: ({ goalID, items, asserted }, screen) =>
    [
      items.length > 0 && checksText(screen, items),
      asserted.length > 0 && screen.wrap(asserted.join(", "), "  Asserted: "),
      `${screen.paint("green", "Achieved")} ${goalID}`,
    ].filter(Boolean).join("\n"),
});
