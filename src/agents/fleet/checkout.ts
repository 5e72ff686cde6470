// A goal's work under way: its branch, its workplace and its record, kept in step with each other and with the target.
import path from "path-browserify";
import type { Setback } from "../../../gen/types.ts";
import { isManifest, isOutput } from "../../gate/ecosystems/files.ts";
import { pinStart } from "../../gate/work/start.ts";
import type { Trailers } from "../../git/commits.ts";
import { applyPatch, changesBetween, markedFiles, unquoted } from "../../git/trees.ts";
import { contextOf, type GoalHandle, limitedToRoot, readMending } from "../../record/context.ts";
import { PROJECT_ROOT } from "../../record/format/layout.ts";
import type { GoalError } from "../../system/errors.ts";
import type { System } from "../../system/system.ts";
import { fenced, listSome, sortedSet } from "../../system/text.ts";
import { Workspace } from "../../system/workspace.ts";
import type { Stall } from "../loop/next-step.ts";
import { GoalBranch } from "./branch.ts";
import type { Fleet } from "./fleet.ts";
import { keepRecordsTrue } from "./records.ts";
import { type Held, screen } from "./screen.ts";
import { Supplies, toolchainIn } from "./supplies.ts";
import { Workplace } from "./workplace.ts";

export class Checkout {
  readonly branch: GoalBranch;
  readonly workplace: Workplace;
  readonly supplies: Supplies;
  /** The goal as its workplace has it, once that is open. */
  goal!: GoalHandle;
  /** What the last save left out. */
  held: Held[] = [];
  /** Large files that a person has approved. */
  approved: readonly string[] = [];
  /** What each save must carry over from the parked commit, until the record has it. */
  pending: Trailers = {};
  private readonly system: System;

  /** `tip` is the target's commit as it was last seen. `subject` is for the commits on the goal's branch. */
  constructor(
    readonly fleet: Fleet,
    readonly id: string,
    private tip: string,
    system: System,
    private readonly subject = id,
  ) {
    this.branch = new GoalBranch(fleet, id);
    this.workplace = new Workplace(fleet, id);
    this.system = {
      ...system,
      cwd: path.join(this.workplace.path, path.relative(fleet.top, fleet.context.ws.root)),
    };
    this.supplies = new Supplies(fleet, this.workplace, this.system);
  }

  /** Takes up the workplace that the goal has, or makes one. `branch.locate` has been called. */
  async open(): Promise<void> {
    const { fleet, branch, workplace, supplies, system, tip } = this;
    // Deleting the branch is how a person starts the goal over.
    if (workplace.isReady && !branch.commit) await this.close();
    await branch.start(workplace.isReady ? workplace.commit : undefined, tip);
    if (workplace.isReady) {
      if (!workplace.commit) await workplace.git(["read-tree", "--reset", "-u", branch.work.tree]);
      supplies.bringBack();
      await this.save();
    } else {
      await branch.gather(tip);
      const commit = await branch.save(this.subject, this.pending);
      await fleet.creating(() => workplace.create(branch.work.tree));
      workplace.settle(commit, branch.work);
      supplies.markStale();
    }
    const whole = contextOf(new Workspace(system, system.cwd));
    const { root } = fleet.backlog;
    this.goal = { ...root === PROJECT_ROOT ? whole : limitedToRoot(whole, root), id: this.id };
    // A kill may have cut a write short. A record that cannot be mended stalls the run later.
    await readMending(this.goal).catch(() => {});
  }

  /** Commits the files on the goal's branch, with what others have added there. With a `tip`, it moves the work there. */
  async save({ tip, trailers }: { tip?: string; trailers?: Trailers } = {}): Promise<void> {
    const { fleet: { top }, branch, workplace, supplies } = this;
    this.tip = tip ?? this.tip;
    const captured = await workplace.capture();
    const origin = await workplace.origin(branch.work, captured, this.tip);
    const files = origin === branch.work.parent ? captured : await branch.ontoParent(origin, captured);
    const screening = { top, base: branch.work.base, given: supplies.given, approved: this.approved };
    const { tree, held } = await screen(screening, branch.work.tree, files);
    this.held = held;
    branch.work = { ...branch.work, tree };
    await branch.gather(this.tip);
    if (tip) await branch.rebase(tip);

    const commit = await branch.save(this.subject, { ...this.pending, ...trailers });
    const now = branch.work.tree;
    const withHeld = now === tree
      ? files
      : files === tree
      ? now
      : (await applyPatch(top, tree, files, now)).tree;
    const changed = await workplace.replaceFiles(captured, withHeld);
    if (withHeld !== now) await workplace.git(["read-tree", "--reset", now]);
    workplace.settle(commit, branch.work);
    if (changed.some(isManifest)) supplies.markStale();
    if (changed.length > 0 && workplace.isReady) await supplies.fillSubmodules();
  }

  /** Moves the work to `tip`, against which it is judged from then on. */
  async catchUp(tip: string): Promise<Stall | undefined> {
    const { fleet, branch, workplace, goal } = this;
    await this.save({ tip });
    const tree = await keepRecordsTrue(fleet, goal, tip, branch.work.tree);
    if (typeof tree !== "string") return tree;
    if (tree !== branch.work.tree) {
      await workplace.replaceFiles(branch.work.tree, tree);
      await this.save();
    }
    await pinStart(goal, tip);
  }

  /** Says which files are in conflict, if any are. Those that hold no markers are named only once. */
  async conflicts(): Promise<Setback | undefined> {
    const { fleet: { top, target }, branch: { conflicts, work } } = this;
    const files = sortedSet([...conflicts.splice(0), ...await markedFiles(top, work.base, work.tree)]);
    return files.length === 0 ? undefined : {
      message: `Merging ${target.name} left conflicts in ${listSome(files)}`,
      detail:
        "Others have changed these files too. Edit them so that both their changes and yours hold, and remove "
        + "the conflict markers. Where there are none, one side deleted the file or it is not text. "
        + `Do not use git to merge or commit.\n\n${fenced(files.join("\n"))}`,
    };
  }

  /**
   * Leaves only the saved work and fresh supplies in the workplace, until `supplies.bringBack`. Gives the ignored files
   * that it moved away, and the failure of the setup command.
   */
  async purify(): Promise<{ strays: string[]; failure?: GoalError }> {
    const { fleet, workplace, supplies, branch } = this;
    const strays = workplace.isReady ? await supplies.setAside(await this.changedPaths()) : [];
    if (!supplies.isStale) return { strays };
    const failure = await supplies.provide(branch.work.base).catch((error) => this.goal.ws.failure(error));
    Object.assign(this.goal.ws.system.overrides!, toolchainIn(fleet, workplace.path));
    // The setup command may have changed a lock file.
    if (fleet.options.setup !== undefined && workplace.isReady) await this.save();
    return { strays, failure: failure ?? undefined };
  }

  /** Whether the workplace holds anything that its next agent would miss. */
  async holdsMore(): Promise<boolean> {
    const { workplace, supplies, branch, held } = this;
    const { strays, installs } = await supplies.strays(await this.changedPaths());
    return [held, strays, installs, await workplace.nestedWork(branch.work.base)].some(({ length }) =>
      length > 0
    );
  }

  /** Removes the workplace, and says where the files went that no commit holds. */
  async close(): Promise<void> {
    const { workplace, supplies, branch, fleet: { context: { ws } }, system } = this;
    supplies.bringBack();
    const loose = workplace.isReady
      ? [...await supplies.worthKeeping(), ...await workplace.nestedWork(branch.work?.base ?? this.tip)]
      : [];
    const kept = (await workplace.remove(loose)).filter((it) => !it.split("/").some(isOutput));
    if (kept.length > 0) {
      system.say(`No commit holds ${listSome(kept, 5)}. A copy is in ${ws.relative(workplace.kept)}`);
    }
  }

  private async changedPaths(): Promise<string[]> {
    const { base, tree } = this.branch.work;
    return (await changesBetween(this.fleet.top, base, tree)).map((it) => unquoted(it.path));
  }
}
