// Codex's sandbox discards what a Node process prints to its parent. node:test then gets its files' statuses but none
// of their tests, so its counts mean nothing there.

const PROBE =
  `process.exit(require("child_process").spawnSync(process.execPath, ["-p", "1"]).stdout?.length ? 0 : 7)`;

let isMute: boolean | undefined;

/** Finds out whether that is so here. It costs two starts of Node, so ask only when a file has reported no test. */
export function probeMuteChildren(): boolean {
  try {
    return isMute ??=
      new Deno.Command("node", { args: ["-e", PROBE], stdin: "null" }).outputSync().code === 7;
  } catch {
    return false;
  }
}

export const foundMuteChildren = (): boolean => !!isMute;
