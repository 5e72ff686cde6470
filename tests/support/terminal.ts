import { shellWord } from "../../src/system/text.ts";
import { GOAL, hasProgram } from "./sandbox.ts";

/** util-linux's `script` supplies the pseudo-terminal. */
export const NO_TERMINAL = Deno.build.os !== "linux" || !hasProgram("script");

/** Runs `goal` on an 80-column terminal, and gives all that it wrote there. `typed` is the keyboard. */
export async function onTerminal(box, args, { env, typed = "" } = {}) {
  const command = `stty cols 80 rows 24; exec ${[GOAL, ...args].map(shellWord).join(" ")}`;
  const options = { env: { TERM: "xterm", ...env }, stdin: typed };
  const { code, stdout } = await box.start("script", ["-qec", command, "/dev/null"], options).done;
  return { code, screen: stdout.replaceAll("\r\n", "\n") };
}
