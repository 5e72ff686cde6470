import type { AnyCommand } from "./command.ts";

type Loader = () => Promise<AnyCommand>;

/** Every command, grouped by task. A file of commands is loaded only when one of them is used. */
export const GROUPS: Record<string, Record<string, Loader>> = {
  "Set a goal and prove it": {
    init: async () => (await import("./terms.ts")).initCommand,
    import: async () => (await import("./terms.ts")).importCommand,
    "ledger add": async () => (await import("./terms.ts")).ledgerAddCommand,
    "ledger list": async () => (await import("./goal.ts")).ledgerListCommand,
    verify: async () => (await import("./proof.ts")).verifyCommand,
    finish: async () => (await import("./proof.ts")).finishCommand,
    restore: async () => (await import("./proof.ts")).restoreCommand,
    log: async () => (await import("./goal.ts")).logCommand,
    fingerprint: async () => (await import("./proof.ts")).fingerprintCommand,
  },
  "Judge the work": {
    review: async () => (await import("./review.ts")).reviewCommand,
    approve: async () => (await import("./review.ts")).approveCommand,
    reply: async () => (await import("./review.ts")).replyCommand,
  },
  "Keep your place": {
    start: async () => (await import("./progress.ts")).startCommand,
    unclaim: async () => (await import("./progress.ts")).unclaimCommand,
    brief: async () => (await import("./goal.ts")).briefCommand,
    show: async () => (await import("./goal.ts")).showCommand,
    note: async () => (await import("./progress.ts")).noteCommand,
    pause: async () => (await import("./progress.ts")).pauseCommand,
    unpause: async () => (await import("./progress.ts")).unpauseCommand,
    attach: async () => (await import("./progress.ts")).attachCommand,
  },
  "Change course": {
    edit: async () => (await import("./progress.ts")).editCommand,
    supersede: async () => (await import("./terms.ts")).supersedeCommand,
    reopen: async () => (await import("./terms.ts")).reopenCommand,
    abandon: async () => (await import("./progress.ts")).abandonCommand,
  },
  "See many goals": {
    status: async () => (await import("./backlog.ts")).statusCommand,
    list: async () => (await import("./backlog.ts")).listCommand,
    ready: async () => (await import("./backlog.ts")).readyCommand,
    graph: async () => (await import("./backlog.ts")).graphCommand,
    report: async () => (await import("./review.ts")).reportCommand,
  },
  "Work with agents": {
    setup: async () => (await import("./hosts.ts")).setupCommand,
    plan: async () => (await import("./agents.ts")).planCommand,
    run: async () => (await import("./agents.ts")).runCommand,
    dispatch: async () => (await import("./agents.ts")).dispatchCommand,
    "hook session-start": async () => (await import("./hosts.ts")).hookSessionStartCommand,
    "hook stop": async () => (await import("./hosts.ts")).hookStopCommand,
    mcp: async () => (await import("./hosts.ts")).mcpCommand,
  },
  "Work on branches": {
    merge: async () => (await import("./records.ts")).mergeCommand,
    audit: async () => (await import("./review.ts")).auditCommand,
  },
  "Look after records": {
    validate: async () => (await import("./records.ts")).validateCommand,
    doctor: async () => (await import("./records.ts")).doctorCommand,
    recover: async () => (await import("./records.ts")).recoverCommand,
    promote: async () => (await import("./records.ts")).promoteCommand,
  },
  "Set up": {
    schema: async () => (await import("./hosts.ts")).schemaCommand,
    completion: async () => (await import("./hosts.ts")).completionCommand,
  },
  "For users of the Go format": {
    checkpoint: async () => (await import("./go-format.ts")).checkpointCommand,
    "set-relationships": async () => (await import("./go-format.ts")).setRelationshipsCommand,
    catalog: async () => (await import("./go-format.ts")).catalogCommand,
    resume: async () => (await import("./go-format.ts")).resumeCommand,
    render: async () => (await import("./go-format.ts")).renderCommand,
    migrate: async () => (await import("./go-format.ts")).migrateCommand,
    "learning-proposal": async () => (await import("./go-format.ts")).learningProposalCommand,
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

export function loadCommand(name: string): Promise<AnyCommand> {
  return COMMANDS.get(name)!();
}
