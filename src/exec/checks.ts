import type { CheckResult, CheckRun, ItemDraft, LedgerItem, Protection } from "../../gen/types.ts";
import { GoalError, refuseAll } from "../model/base/errors.ts";
import { LIMITS } from "../model/base/limits.ts";
import { clip, oneLine, tailBytes } from "../model/base/text.ts";
import type { RoundResult } from "../model/ledger/round-file.ts";
import { changedPaths, type Tree } from "../worktree/listing.ts";
import { readTree } from "../worktree/tree.ts";
import { type Exit, runProcess, Tail } from "./process.ts";
import { redact } from "./redact.ts";
import { withSelfOnPath } from "./self.ts";

export interface CheckSettings {
  root: string;
  env: Record<string, string>;
  /** By the check that each stands behind. */
  protections: ReadonlyMap<string, Protection>;
  timeoutSeconds: number;
  /** A command that takes each check as its last argument. Default: `sh -c`. */
  shell?: string;
  signal: AbortSignal;
  now(): string;
  progress(message: string, fractionDone: number): void;
}

/** More is kept than is stored, so that a secret which straddles the cut is still recognised. */
const REDACTION_WINDOW = 8 * LIMITS.excerptBytes;

function resultOf({ code, timedOut }: Exit): CheckResult {
  if (timedOut) return "timeout";
  return code === 0 ? "pass" : code === 126 || code === 127 ? "not-run" : "fail";
}

/** Done here and not in a shell, where a weakened test that ran earlier could have replaced `goal`. */
async function checkProtection(item: LedgerItem, protection: Protection, root: string): Promise<CheckRun> {
  const started = performance.now();
  const { isUnchanged } = await import("../worktree/protected-paths.ts");
  const unchanged = await isUnchanged(root, protection);
  return {
    ...item,
    result: unchanged ? "pass" : "fail",
    exitCode: unchanged ? 0 : 1,
    durationMs: Math.round(performance.now() - started),
    output: unchanged
      ? ""
      : `${protection.path} has changed since it was protected. Undo that, or supersede the goal\n`,
  };
}

async function runCheck(item: LedgerItem, settings: CheckSettings, path: string): Promise<CheckRun> {
  const { root, shell, signal } = settings;
  const tail = new Tail(REDACTION_WINDOW);
  const exit = await runProcess({
    argv: shell ? ["/bin/sh", "-c", `${shell} "$1"`, "sh", item.verify] : ["sh", "-c", item.verify],
    cwd: root,
    env: { ...settings.env, PATH: path },
    timeoutMs: settings.timeoutSeconds * 1000,
    signal,
    onOutput: (chunk) => tail.add(chunk),
  });
  if (signal.aborted) {
    throw new GoalError("interrupted", "Interrupted: the round was not recorded", "Run it again");
  }
  const output = tailBytes(await redact(tail.text(), root), LIMITS.excerptBytes);
  return { ...item, result: resultOf(exit), exitCode: exit.code, durationMs: exit.durationMs, output };
}

async function runChecks(
  items: readonly LedgerItem[],
  settings: CheckSettings,
  path: string,
): Promise<CheckRun[]> {
  const checks: CheckRun[] = [];
  for (const item of items) {
    const failed = checks.filter((check) => check.result !== "pass").length;
    const position = `${checks.length + 1}/${items.length}${failed ? `, ${failed} failed` : ""}`;
    settings.progress(`Check ${position}: ${oneLine(item.item)}`, checks.length / items.length);
    const protection = settings.protections.get(item.verify);
    checks.push(
      await (protection ? checkProtection(item, protection, settings.root) : runCheck(item, settings, path)),
    );
  }
  return checks;
}

/** Runs checks on one tree. If they change it, as a first build may, they get one more try. */
export function runRound(items: readonly LedgerItem[], settings: CheckSettings): Promise<RoundResult> {
  return withSelfOnPath(async (path) => {
    const first = await readTree(settings.root);
    async function tryOn(before: Tree, triesLeft: number): Promise<RoundResult> {
      const startedAt = settings.now();
      const checks = await runChecks(items, settings, path);
      const after = await readTree(settings.root);
      const changed = after.fingerprint !== before.fingerprint;
      if (changed && triesLeft > 0) return tryOn(after, triesLeft - 1);
      return {
        startedAt,
        tree: before.fingerprint,
        firstTree: first.fingerprint,
        checks,
        changedPaths: changed ? changedPaths(before, after) : [],
      };
    }
    return tryOn(first, 1);
  });
}

/** Refuses checks that `sh` cannot parse, since an item can never be corrected. It runs none of them. */
export function requireShellSyntax(drafts: readonly ItemDraft[]): void {
  const problems = drafts.flatMap(({ verify }) => {
    const { success, stderr } = new Deno.Command("/bin/sh", {
      args: ["-n", "-c", "--", verify],
      stdin: "null",
    }).outputSync();
    const cause = new TextDecoder().decode(stderr).trim().split("\n")[0].replace(/^\/bin\/sh: /, "line ");
    return success ? [] : [`The check \`${clip(oneLine(verify), 60)}\` is not valid sh: ${cause}`];
  });
  refuseAll("invalid-input", problems, "Correct its quoting. For bash syntax, use bash -c '...'");
}
