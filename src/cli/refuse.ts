// Saying what is wrong with a command line. The only file that knows Stricli, which a correct line does not load.
import {
  buildApplication,
  buildCommand,
  buildRouteMap,
  type Command,
  type CommandContext,
  type RouteMap,
  run,
  text_en,
} from "@stricli/core";
import { GoalError } from "../system/errors.ts";

/** Runs Stricli, and throws what it would print. */
async function refuse(
  target: RouteMap<CommandContext> | Command<CommandContext>,
  args: readonly string[],
  hint: string,
): Promise<never> {
  let complaint = "";
  const sink = { write: (text: string) => void (complaint += text) };
  const app = buildApplication(
    // Stricli takes a command or a route map, but its overloads accept no union of the two.
    target as Command<CommandContext>,
    {
      name: "goal",
      scanner: { caseStyle: "original", allowArgumentEscapeSequence: true },
      localization: {
        text: {
          ...text_en,
          noCommandRegisteredForInput: ({ input, corrections }) =>
            `There is no command "${input}"${
              corrections.length > 0 ? `. Did you mean ${corrections.join(" or ")}?` : ""
            }`,
        },
      },
    },
    {},
  );
  await run(app, args, { process: { stdout: sink, stderr: sink } });
  const message = complaint.trim().replace("No flag registered for", "There is no flag");
  throw new GoalError("usage", message || `Cannot understand "${args.join(" ")}"`, hint);
}

/** Refuses `word` as a command, suggesting the nearest of `names`. */
export function refuseCommand(word: string, names: readonly string[]): Promise<never> {
  const stub = buildCommand({ func() {}, parameters: {}, docs: { brief: "" } });
  const routes = Object.fromEntries(names.map((name) => [name, stub]));
  const hint = word.startsWith("ledger ")
    ? "Items can be added and listed. To correct or drop one, use `goal supersede`"
    : "Run `goal --help --all` to see the commands";
  return refuse(buildRouteMap({ routes, docs: { brief: "" } }), [word], hint);
}

/** Refuses the arguments of a command that takes `flags`, and at most `mostWords` arguments without a flag. */
export function refuseArguments(
  name: string,
  args: readonly string[],
  flags: readonly string[],
  mostWords: number,
): Promise<never> {
  const flag = { kind: "parsed", parse: String, variadic: true, optional: true, brief: "" } as const;
  const target = buildCommand<Record<string, string[] | undefined>, string[]>({
    func() {},
    parameters: {
      flags: Object.fromEntries(flags.map((it) => [it, flag])),
      positional: { kind: "array", parameter: { parse: String, brief: "" }, maximum: mostWords },
    },
    docs: { brief: "" },
  });
  return refuse(target, args, `Run \`goal ${name} --help\``);
}
