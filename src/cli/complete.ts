// Answers the shells' completion scripts.
import { contextOf, limitedToRoot } from "../record/context.ts";
import { type Observer, realSystem } from "../system/system.ts";
import { kebabCase } from "../system/text.ts";
import { Workspace } from "../system/workspace.ts";
import { COMMANDS, loadCommand } from "./commands/table.ts";
import { flagsOf, GLOBAL_FLAGS, splitName } from "./flags.ts";

const NAMES_A_GOAL = ["goal", "dependsOn", "removeDependsOn", "supersedes", "parent", "parentGoal"];

function goalIDs(typed: readonly string[], start: string, observer: Observer): string[] {
  const valueOf = (flag: string) => typed.includes(flag) ? typed[typed.lastIndexOf(flag) + 1] : undefined;
  const ws = new Workspace(realSystem(observer), valueOf("--workspace-root"));
  // A shell expands what we print, so a folder with any other characters in its name is left out.
  return limitedToRoot(contextOf(ws), valueOf("--goals-root")).goals.ids(start).filter((id) =>
    /^[a-z0-9.-]+$/.test(id)
  );
}

async function candidates(typed: readonly string[], current: string, observer: Observer): Promise<string[]> {
  const name = splitName(typed[0] === "help" ? typed.slice(1) : typed).words.join(" ");
  if (!COMMANDS.has(name)) {
    const prefix = name && `${name} `;
    return [...COMMANDS.keys()].filter((it) => it.startsWith(prefix)).map((it) =>
      it.slice(prefix.length).split(" ")[0]
    );
  }
  const command = await loadCommand(name);
  const flags = [...flagsOf(command), ...Object.entries(GLOBAL_FLAGS)];
  const awaited = flags.find(([key, shape]) =>
    typed.at(-1) === `--${kebabCase(key)}` && shape.type !== "boolean"
  );
  if (!awaited && current.startsWith("-")) return flags.map(([key]) => `--${kebabCase(key)}`);
  const [key, shape] = awaited
    ?? [command.argument ?? "", command.input.shape.properties![command.argument ?? ""]];
  return NAMES_A_GOAL.includes(key) ? goalIDs(typed, current, observer) : shape?.enum ?? [];
}

/** `words` ends with the one being typed. With no answer, the shell completes a file name. */
export async function complete(words: readonly string[], observer: Observer): Promise<string[]> {
  const current = words.at(-1) ?? "";
  const found = await candidates(words.slice(0, -1), current, observer);
  return [...new Set(found)].filter((word) => word.startsWith(current));
}
