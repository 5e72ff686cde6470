import type { AnyCommand } from "./command.ts";

type Loader = () => Promise<{ default: AnyCommand }>;

/** Every command, grouped by task. Each is loaded only when it is used. */
export const GROUPS: Record<string, Record<string, Loader>> = {
  "Set a goal and prove it": {
    init: () => import("./init.ts"),
    import: () => import("./import.ts"),
    "ledger add": () => import("./ledger-add.ts"),
    "ledger list": () => import("./ledger-list.ts"),
    verify: () => import("./verify.ts"),
    finish: () => import("./finish.ts"),
    approve: () => import("./approve.ts"),
    restore: () => import("./restore.ts"),
    log: () => import("./log.ts"),
    fingerprint: () => import("./fingerprint.ts"),
  },
  "Keep your place": {
    start: () => import("./start.ts"),
    unclaim: () => import("./unclaim.ts"),
    brief: () => import("./brief.ts"),
    show: () => import("./show.ts"),
    note: () => import("./note.ts"),
    pause: () => import("./pause.ts"),
    unpause: () => import("./unpause.ts"),
    attach: () => import("./attach.ts"),
  },
  "Change course": {
    edit: () => import("./edit.ts"),
    supersede: () => import("./supersede.ts"),
    reopen: () => import("./reopen.ts"),
    abandon: () => import("./abandon.ts"),
    checkpoint: () => import("./checkpoint.ts"),
    "set-relationships": () => import("./set-relationships.ts"),
  },
  "See many goals": {
    status: () => import("./status.ts"),
    list: () => import("./list.ts"),
    ready: () => import("./ready.ts"),
    graph: () => import("./graph.ts"),
    report: () => import("./report.ts"),
    resume: () => import("./resume.ts"),
    catalog: () => import("./catalog.ts"),
  },
  "Work with agents": {
    setup: () => import("./setup.ts"),
    plan: () => import("./plan.ts"),
    run: () => import("./run.ts"),
    dispatch: () => import("./dispatch.ts"),
    "hook session-start": () => import("./hook-session-start.ts"),
    "hook stop": () => import("./hook-stop.ts"),
    mcp: () => import("./mcp.ts"),
  },
  "Work on branches": {
    merge: () => import("./merge.ts"),
    audit: () => import("./audit.ts"),
  },
  "Look after records": {
    validate: () => import("./validate.ts"),
    doctor: () => import("./doctor.ts"),
    recover: () => import("./recover.ts"),
    render: () => import("./render.ts"),
    promote: () => import("./promote.ts"),
    migrate: () => import("./migrate.ts"),
    "learning-proposal": () => import("./learning-proposal.ts"),
  },
  "Set up": {
    schema: () => import("./schema.ts"),
    completion: () => import("./completion.ts"),
  },
};

/** What `goal --help` shows without `--all`. */
export const EVERYDAY = [
  "init",
  "start",
  "note",
  "verify",
  "finish",
  "pause",
  "status",
  "show",
  "list",
  "edit",
  "supersede",
  "approve",
  "run",
  "setup",
];

export const COMMANDS: ReadonlyMap<string, Loader> = new Map(Object.values(GROUPS).flatMap(Object.entries));

/** Whether a word, such as `ledger`, starts commands of two words. */
export function isGroup(word: string): boolean {
  return [...COMMANDS.keys()].some((name) => name.startsWith(`${word} `));
}

export async function loadCommand(name: string): Promise<AnyCommand> {
  return (await COMMANDS.get(name)!()).default;
}
