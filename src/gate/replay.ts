// Puts the three questions to a passing round, replaying checks in a scratch copy.
import { withSelfOnPath } from "../system/self.ts";
import { clip, oneLine } from "../system/text.ts";
import type { CommandRun } from "./checks/command.ts";
import { gather, type ReplayInput } from "./facts.ts";
import { labOverlay } from "./lab/changes.ts";
import { type Lab, withLab } from "./lab/lab.ts";
import type { Replay } from "./verdict/inquiry.ts";
import { type Answers, askQuestions } from "./verdict/questions.ts";
import type { Overlay } from "./verdict/versions.ts";
import { type CheckOptions, checkSettings } from "./verify.ts";

/** Names an overlay's content, so that the same version is laid out and run only once. */
function keyOfOverlay(overlay: Overlay): string {
  return JSON.stringify([...overlay].map(([path, it]) => [path, it?.id]).sort());
}

/** A replay also runs the checks that come earlier in the ledger, which may build what this one needs. */
function replayer(
  { work, checks }: ReplayInput,
  options: CheckOptions,
  lab: Lab,
  PATH: string,
): Replay {
  const settings = checkSettings(work.goal, options);
  const runs = new Map<string, CommandRun>();
  return async (command, overlay, onStart) => {
    const key = keyOfOverlay(overlay) + command;
    if (runs.has(key)) return runs.get(key)!;
    work.goal.ws.system.progress(
      `Replaying ${onStart ? "without the work" : "in a copy"}: ${clip(oneLine(command), 60)}`,
    );
    const index = checks.findIndex(({ verify }) => verify === command);
    const scenario = {
      overlay: labOverlay(overlay),
      head: onStart ? work.start.snapshot.commit : undefined,
      after: checks.slice(0, index).map(({ verify }) => verify),
      todayMs: checks[index]?.durationMs,
    };
    runs.set(key, await lab.run(command, scenario, { ...settings, env: { ...settings.env, PATH } }));
    return runs.get(key)!;
  };
}

export async function answerQuestions(input: ReplayInput, options: CheckOptions): Promise<Answers> {
  const facts = await gather(input, options.checkShell);
  const { goal: { ws }, today, contents } = input.work;
  const ask = () =>
    withSelfOnPath(
      (PATH) =>
        withLab(
          { root: ws.root, today, contents },
          (lab) => askQuestions({ ...facts, hasOutputs: true }, replayer(input, options, lab, PATH)),
        ),
      ws.system.overrides?.PATH,
    );
  try {
    return await ask();
  } catch (error) {
    const { code, message } = ws.failure(error);
    if (code === "interrupted") throw error;
    const findings = [{
      kind: "replay-failed" as const,
      detail: `The checks cannot be replayed. ${message}`,
    }];
    return { findings, roles: new Map(), flaky: [], tests: { added: [], changed: [], removed: [] } };
  }
}
