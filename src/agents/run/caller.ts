import type { Goal, RunInput, RunStatus } from "../../../gen/types.ts";
import { readRun, writeRun } from "../../backlog/run-state.ts";
import { type GoalHandle, keyOf } from "../../record/context.ts";
import { changedPaths, type Tree } from "../../record/tree/listing.ts";
import { readTree } from "../../record/tree/tree.ts";
import type { Agents } from "../hosts/presets.ts";
import type { Supervisor } from "./supervisor.ts";

export type CallOptions = Agents & Pick<RunInput, "stepTimeout" | "retryDelay" | "maxTries">;

const LOG_BYTES = 64 * 1024 * 1024;

/** Whoever calls agents for one goal, and keeps its run state. */
export class Caller<Options extends CallOptions = CallOptions> {
  /** Read from the home once and then kept in memory, since an agent could edit the stored copy. */
  state: RunStatus;
  private lastSaid = "";
  private readonly started = performance.now();

  constructor(
    readonly goal: GoalHandle,
    readonly options: Options,
    readonly supervisor: Supervisor,
    private readonly stored: Goal,
  ) {
    this.state = readRun(goal.home, keyOf(goal), stored) ?? { phase: "Planning", steps: 0 };
  }

  get interruption(): AbortSignal {
    return this.goal.ws.system.interruption();
  }

  update(change: Partial<RunStatus>): void {
    const state = { ...this.state, ...change };
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    writeRun(this.goal.home, keyOf(this.goal), this.stored, this.state = state);
  }

  /** Tells whoever is watching, with the time since the run began. */
  announce(text: string): void {
    const seconds = Math.floor((performance.now() - this.started) / 1000);
    this.lastSaid = `[${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}] ${text}`;
    this.goal.ws.system.say(this.lastSaid);
  }

  /** The files that differ from `before`, except this run's own log (such as `nohup.out`). */
  async changedSince(before: Tree, now?: Tree): Promise<string[]> {
    const { root, disk } = this.goal.ws;
    const isOwnLog = (file: string) =>
      disk.stat(file)?.isFile && new TextDecoder().decode(disk.read(file, LOG_BYTES)).includes(this.lastSaid);
    return changedPaths(before, now ?? await readTree(root)).filter((name) => !isOwnLog(`${root}/${name}`));
  }

  /** Called with an agent's PID when it starts, and with `undefined` when it has ended. */
  setAgentPid(_pid: number | undefined): void {}
}
