// Puts the three questions to a passing round, replaying checks in a scratch copy.
import { GIT_LOCATION } from "../git/git.ts";
import { changedSince } from "../record/tree/tree.ts";
import { GoalError } from "../system/errors.ts";
import { entriesOf, withTemporaryFolder } from "../system/files.ts";
import { withSelfOnPath } from "../system/self.ts";
import { clip, listSome, oneLine } from "../system/text.ts";
import { type CommandRun, runCommand } from "./checks/command.ts";
import { gather, type ReplayInput } from "./facts.ts";
import { Scratch } from "./lab/scratch.ts";
import type { Replay } from "./verdict/inquiry.ts";
import { type Answers, askQuestions } from "./verdict/questions.ts";
import type { Overlay } from "./verdict/versions.ts";
import { type CheckOptions, checkSettings } from "./verify.ts";

/** Refuses to go on if an overlay needs content that is lost. */
export function requireContent(overlay: Iterable<[string, { bytes?: Uint8Array } | undefined]>): void {
  const lost = [...overlay].filter(([, version]) => version && !version.bytes).map(([path]) => path);
  if (lost.length === 0) return;
  const hint = "If this clone is partial, fetch the rest with `git fetch --refetch`";
  throw new GoalError("not-found", `The starting version of ${listSome(lost)} is not to be found`, hint);
}

/** Names an overlay's content, so that the same version is laid out and run only once. */
function keyOfOverlay(overlay: Overlay): string {
  return JSON.stringify([...overlay].map(([path, it]) => [path, it?.id]).sort());
}

/**
 * A `thorough` replay also has today's build outputs, and runs the checks that come earlier in the ledger, which may
 * build what this one needs. That is slower and may hide the starting code, so it is the second choice.
 */
function replayer(
  { work, checks }: ReplayInput,
  options: CheckOptions,
  folder: string,
  PATH: string,
  thorough: boolean,
): Replay {
  const { goal } = work;
  const settings = checkSettings(goal, options);
  const runs = new Map<string, CommandRun>();
  const unset = Object.keys(Deno.env.toObject()).filter((name) => GIT_LOCATION.test(name));
  let made: Scratch | undefined;
  let laidOut: string | undefined;
  return async (command, overlay, onStart) => {
    requireContent(overlay);
    const scratch = made ??= new Scratch(goal.ws.root, work.today.files, folder);
    const version = keyOfOverlay(overlay);
    const earlier = thorough ? checks.slice(0, checks.findIndex(({ verify }) => verify === command)) : [];
    for (const step of [...earlier.map(({ verify }) => verify), command]) {
      if (runs.has(version + step)) continue;
      goal.ws.system.progress(
        `Replaying ${onStart ? "without the work" : "in a copy"}: ${clip(oneLine(step), 60)}`,
      );
      if (laidOut !== version) {
        await scratch.fill(overlay, {
          commit: onStart ? work.start.snapshot.commit : undefined,
          withOutputs: thorough,
        });
      }
      laidOut = version;
      const moved = Object.entries({ ...settings.env, PATH }).map((
        [name, value],
      ) => [name, scratch.relocate(value)]);
      const env = { ...scratch.env, ...Object.fromEntries(moved) };
      const script = `${unset.length > 0 ? `unset ${unset.join(" ")} && ` : ""}${scratch.relocate(step)}`;
      const shell = settings.shell && scratch.relocate(settings.shell);
      runs.set(version + step, await runCommand(script, { ...settings, root: scratch.root, env, shell }));
    }
    return runs.get(version + command)!;
  };
}

export async function answerQuestions(input: ReplayInput, options: CheckOptions): Promise<Answers> {
  const facts = await gather(input, options.checkShell);
  const { goal: { ws }, today } = input.work;
  const ask = (thorough: boolean) =>
    withSelfOnPath((PATH) =>
      withTemporaryFolder(async (folder) => {
        const answers = await askQuestions(
          { ...facts, hasOutputs: thorough },
          replayer(input, options, folder, PATH, thorough),
        );
        // Each copy is made from the files as they lie, so it is of the proven tree only if they stayed as they were.
        const { paths } = entriesOf(folder).length > 0 ? await changedSince(ws.root, today) : { paths: [] };
        if (paths.length === 0) return answers;
        throw new GoalError("tree-unstable", `${listSome(paths)} changed meanwhile`, "");
      }), ws.system.overrides?.PATH);
  const cannotReplay = ({ findings }: Answers) => findings.some(({ kind }) => kind === "replay-failed");
  try {
    const answers = await ask(false);
    return cannotReplay(answers) ? await ask(true) : answers;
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
