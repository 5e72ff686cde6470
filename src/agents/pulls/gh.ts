// Requests to GitHub, through the user's `gh`, which knows every way of logging in.
import pLimit from "p-limit";
import { sleep } from "../../system/clock.ts";
import { GoalError } from "../../system/errors.ts";
import { runProgram } from "../../system/programs.ts";
import type { System } from "../../system/system.ts";
import { oneLine } from "../../system/text.ts";

export type Variables = Record<string, string | boolean>;

interface Answer {
  /** 0 if no server answered. */
  status: number;
  headers: string;
  body: string;
  /** What `gh` said, if the request failed. */
  complaint?: string;
}

const TRIES = 4;
const REQUEST_MS = 120_000;
/** What GitHub asks for when a limit names no time. */
const LIMIT_SECONDS = 60;

/** How long to wait before asking again, if a rate limit is what refused the request. */
function limitSeconds({ status, headers, complaint }: Answer, nowMs: number): number | undefined {
  const header = (name: string) => new RegExp(`^${name}: (\\d+)`, "im").exec(headers)?.[1];
  if (!complaint || !(status === 429 || /rate limit/i.test(complaint))) return undefined;
  if (header("retry-after")) return Number(header("retry-after"));
  if (header("x-ratelimit-remaining") !== "0") return LIMIT_SECONDS;
  return Math.max(1, Math.ceil(Number(header("x-ratelimit-reset") ?? 0) - nowMs / 1000));
}

export class Gh {
  /** GitHub limits clients that make requests side by side. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly system: System, private readonly host: string) {}

  /** Values are passed as raw fields, so none is ever read as a file's name or a placeholder. */
  async graphql<T>(query: string, variables: Variables): Promise<T> {
    const fields = Object.entries({ query, ...variables }).map(([name, value]) =>
      `${typeof value === "string" ? "--raw-field" : "--field"}=${name}=${value}`
    );
    return JSON.parse(this.bodyOf(await this.ask(["graphql", ...fields], query.startsWith("query")))).data;
  }

  /** Gives nothing for what does not exist. */
  async get(path: string, ...flags: string[]): Promise<string | undefined> {
    const answer = await this.ask([path, ...flags], true);
    return answer.status === 404 ? undefined : this.bodyOf(answer);
  }

  private bodyOf({ body, complaint }: Answer): string {
    if (complaint === undefined) return body;
    throw new GoalError(
      "forge-failed",
      `A request to ${this.host} failed: ${oneLine(complaint)}`,
      `Check \`gh auth status --hostname ${this.host}\`, then run again. No work is lost`,
    );
  }

  /** Waits out rate limits. A write that got no answer may have happened, so only reads are repeated after a fault. */
  private ask(args: readonly string[], isRead: boolean): Promise<Answer> {
    return this.inTurn(async () => {
      const signal = this.system.interruption();
      for (let tried = 1;; tried++) {
        const answer = await this.askOnce(args);
        const limit = limitSeconds(answer, Date.now());
        const isFault = answer.status >= 500 || /connect|EOF|timeout/i.test(answer.complaint ?? "");
        if (tried === TRIES || (limit === undefined && !(isRead && isFault))) return answer;
        if (limit !== undefined) this.system.say(`Waiting ${limit} s for the rate limit of ${this.host}`);
        await sleep(limit ?? tried / 2, signal);
        if (signal.aborted) return answer;
      }
    });
  }

  private async askOnce(args: readonly string[]): Promise<Answer> {
    const { code, stdout, stderr } = await runProgram([
      "gh",
      "api",
      "--include",
      `--hostname=${this.host}`,
      ...args,
    ], {
      // Each of these would add colour or logging to what is parsed here.
      env: { GH_FORCE_TTY: "", CLICOLOR_FORCE: "0", GH_DEBUG: "0" },
      signal: AbortSignal.timeout(REQUEST_MS),
    }).catch(() => {
      throw new GoalError("forge-failed", "gh is not installed", "Install it, and run `gh auth login`");
    });
    const [, status = 0, headers = "", body = ""] = /^HTTP\S+ (\d+)([^]*?)\r?\n\r?\n([^]*)/.exec(stdout)
      ?? [];
    const complaint = code === 0 ? undefined : stderr.replace(/^gh: /, "").trim() || "timeout";
    return { status: Number(status), headers, body, complaint };
  }
}
