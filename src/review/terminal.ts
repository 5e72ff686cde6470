// Reviewing at a terminal: the pager, the question before an approval, and the walk through what needs a person.
import type { ApprovedGoal, GoalReview, Inbox, Need, Reply, ReviewInput } from "../../gen/types.ts";
import { abandonGoal } from "../backlog/lifecycle.ts";
import { git } from "../git/git.ts";
import { type Context, goalArguments, withContext } from "../record/context.ts";
import { THE_GOAL } from "../system/errors.ts";
import { outputScreen, type Screen, type Tty } from "../system/screen.ts";
import { encode, mapStrings, printable } from "../system/text.ts";
import type { Workspace } from "../system/workspace.ts";
import { approveGoal, type Approver, isAgent, replyTo, showReview } from "./answer.ts";
import { findSubject } from "./review.ts";
import { gist, reviewText } from "./views/review.ts";
import { inboxText, NEED_WORDS } from "./views/status.ts";

/** With the colours that git has been told to use for a diff. */
async function painted(
  { root }: Workspace,
  review: GoalReview,
  screen: Screen,
  withDiff = true,
): Promise<string> {
  const slots = { head: "meta", hunk: "frag", added: "new", removed: "old" };
  const colours = await Promise.all(
    Object.entries(screen.colour ? slots : {}).map(async ([kind, slot]) => [
      kind,
      await git(root, ["config", "--get-color", `color.diff.${slot}`]).catch(() => ""),
    ]),
  );
  return reviewText(mapStrings(review, printable), screen, {
    withDiff,
    colours: Object.fromEntries(colours),
  });
}

/** Shows the review in the pager that git would use. */
async function page(terminal: Tty, ws: Workspace, review: GoalReview, lead = ""): Promise<void> {
  const text = lead + await painted(ws, review, await terminal.screen());
  const pager = (await git(ws.root, ["var", "GIT_PAGER"]).catch(() => "")).trim();
  if (!pager || pager === "cat") return terminal.print(text);
  // Ctrl-C is the pager's to handle, and it may quit before it has read everything.
  const ignore = () => {};
  Deno.addSignalListener("SIGINT", ignore);
  const env = { LESS: ws.system.env("LESS") ?? "FRX" };
  const child = new Deno.Command("sh", { args: ["-c", pager], env, stdin: "piped" }).spawn();
  await new Blob([encode(text)]).stream().pipeTo(child.stdin).catch(ignore);
  const { code } = await child.status;
  Deno.removeSignalListener("SIGINT", ignore);
  if (code === 127) terminal.print(text);
}

/** The question before an approval. `accepted` is a review that the person has said yes to already. */
export function asking({ ws }: Context, accepted?: GoalReview): Approver["ask"] {
  return async (review, by, seen) => {
    if (seen === "same" && accepted && accepted.summary === review.summary) return true;
    const text = await painted(ws, { ...review, commands: [] }, outputScreen(), seen !== "same");
    const warning = seen === "other" ? "The work has changed since you reviewed it.\n" : "";
    return !!await ws.system.confirm(`${text}\n${printable(`${warning}${gist(review)}\nApprove as ${by}?`)}`);
  };
}

export function approvalText({ goalID, approval, unfinished, commit }: ApprovedGoal): string {
  const landing = commit ? `, and landed it as ${commit.slice(0, 8)}` : "";
  return `Approved ${goalID} as ${approval.by}${landing}${
    unfinished ? `. It is not finished:\n${unfinished}` : ""
  }`;
}

export function replyText({ goalID, reopened, folder }: Reply): string {
  const done = reopened ? `Reopened ${reopened} as ${goalID}` : `Replied to ${goalID}`;
  return `${done}. The next \`goal run\` tells its agent${
    folder ? `. For a fleet, commit the records first` : ""
  }`;
}

// The walk.

interface Walk {
  terminal: Tty;
  land: Approver["land"];
  input: ReviewInput;
}

const CTRL_C = 3;
const CTRL_D = 4;

/** One byte at a time, so that nothing that was typed ahead is lost. Gives nothing at the end of the input. */
function readByte(): number | undefined {
  const byte = new Uint8Array(1);
  return Deno.stdin.readSync(byte) && byte[0] !== CTRL_C && byte[0] !== CTRL_D ? byte[0] : undefined;
}

function readKey(keys: readonly string[]): string {
  Deno.stdin.setRaw(true);
  let key;
  do key = String.fromCharCode(readByte() ?? "q".charCodeAt(0)); while (!keys.includes(key));
  Deno.stdin.setRaw(false);
  return key;
}

/** The first line that is not blank. The terminal brackets a paste, so that its later lines are not taken for keys. */
function readLine(label: string): string | undefined {
  Deno.stdout.writeSync(encode(`\x1b[?2004h${label} (Ctrl-D goes back): `));
  const decoder = new TextDecoder();
  let [typed, line] = ["", ""];
  for (let byte; !line && (byte = readByte()) !== undefined;) {
    typed += decoder.decode(new Uint8Array([byte]), { stream: true });
    const isPasting = typed.lastIndexOf("\x1b[200~") > typed.lastIndexOf("\x1b[201~");
    if (/[\r\n]$/.test(typed) && !isPasting) line = typed.replace(/\x1b\[20[01]~/g, "").trim();
  }
  Deno.stdout.writeSync(encode("\x1b[?2004l"));
  return line || undefined;
}

/** Shows one matter, and does what the person chooses. Gives false if they quit. */
async function decide(
  { terminal, land, input }: Walk,
  context: Context,
  need: Need,
  lead: string,
): Promise<boolean> {
  const subject = await findSubject(context, { ...input, goal: need.goalID });
  const review = await showReview(subject);
  await page(terminal, context.ws, review, lead);
  const offers = (name: string) => review.commands.some((command) => command.startsWith(`goal ${name} `));
  const choices = Object.entries({
    a: offers("approve") && "approve",
    r: offers("reply") && "reply",
    x: subject.record.goal.status.outcome === "open" && "abandon",
    s: "skip",
    q: "quit",
  }).filter(([, name]) => name);
  const actions: Record<string, () => Promise<string | undefined>> = {
    a: async () =>
      approvalText(await approveGoal(subject, { ask: asking(context, review), land }, input.timeout)),
    async r() {
      const message = readLine("Reply");
      return message && replyText(await replyTo(subject, message));
    },
    async x() {
      const reason = readLine("Why");
      return reason && `Abandoned ${(await abandonGoal(subject.goal, { reason })).goalID}`;
    },
  };
  for (;;) {
    terminal.print(
      `\n${need.goalID} ${NEED_WORDS[need.kind]}: ${
        choices.map(([key, name]) => `[${key}] ${name}`).join("  ")
      }`,
    );
    const key = readKey(choices.map(([key]) => key));
    if (!actions[key]) return key !== "q";
    const done = await actions[key]().catch((error) => {
      const { message, hint } = context.ws.failure(error).naming(THE_GOAL, goalArguments(subject.goal));
      context.ws.system.say(`${message}\nhint: ${hint}`);
    });
    if (!done) continue;
    terminal.print(`${printable(done)}\n\n`);
    return true;
  }
}

export async function reviewOnTerminal(
  output: GoalReview | Inbox,
  ws: Workspace,
  walk: Walk,
): Promise<void> {
  const { terminal } = walk;
  if ("goalID" in output) return page(terminal, ws, output);
  const inbox = inboxText(mapStrings(output, printable), await terminal.screen());
  const needs = output.needsYou.filter(({ kind }) => kind !== "damage" && kind !== "link");
  await withContext(ws, async (context) => {
    if (needs.length === 0 || !Deno.stdin.isTerminal() || isAgent(context)) return terminal.print(inbox);
    // The lists go into the first pager, which would otherwise push them off the screen.
    for (const [index, need] of needs.entries()) {
      if (!await decide(walk, context, need, index === 0 ? `${inbox}\n` : "")) break;
    }
  });
}
