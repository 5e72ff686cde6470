// Telling apart the ways in which an agent's call fails, as each needs another response.
import { clip, oneLine } from "../base/text.ts";
import type { Host } from "./hosts.ts";
import type { HostReport } from "./report.ts";
import { resetTime } from "./reset-time.ts";

export interface CallFailure {
  /** A `limit` is waited out, a `passing` failure is tried again, and a `permanent` one is not. */
  kind: "limit" | "passing" | "permanent";
  cause: string;
  /** When the limit ends, if the agent said, in milliseconds since the epoch. */
  until?: number;
}

export interface EndedCall {
  host?: Host;
  report: HostReport;
  exitCode: number;
  /** The seconds that it was allowed, if it ran past them. */
  timedOutAfter?: number;
  /** The end of what it printed for people to read. */
  lastWords: string;
}

const LIMIT = new RegExp(
  [
    /\b(usage|rate|session|hourly|daily|weekly|\d+-hour)[ _-]limit[ _]?(reached|exceeded|error|hit)/,
    /\b(hit|reached|exceeded|exhausted) (your|the) [\w -]{0,30}(limit|quota|capacity)/,
    /\blimit reached\b.*\breset|out of (extra )?usage|quota (exceeded|exhausted)/,
    /\b(too many requests|resource_exhausted|rate[ -]limited)\b/,
  ].map(({ source }) => source).join("|"),
  "i",
);
/** These look like limits, but only a payment ends them. */
const UNPAID =
  /credit balance is too low|insufficient_quota|out of credits|quota exceeded\. check your plan/i;
const NOT_SIGNED_IN = /invalid api key|not logged in|please run \/login|401 unauthorized/i;
const PERMANENT_STATUSES = [401, 402, 403, 404];

/** Only this many last lines are searched for a cause, as earlier ones may mention limits or logins innocently. */
const CLOSING_LINES = 3;
/** An agent that exits 0 has met a limit only if it says little else. */
const BARE_NOTICE_LENGTH = 300;

/** Why a call failed, or nothing if it did not. */
export function diagnoseCall(call: EndedCall, now: number, localZone: string): CallFailure | undefined {
  const { host, report, exitCode, timedOutAfter, lastWords } = call;
  const lines = lastWords.split("\n").filter((line) => line.trim());
  const words = report.error ?? lines.slice(-CLOSING_LINES).join("\n");
  const quote = (text = "") => text && `: ${clip(oneLine(text.trim()), 200)}`;
  const said = quote(report.error ?? lines.at(-1));
  const until = report.resetsAt ?? resetTime(words, now, localZone);
  const notice = report.error ?? lines.findLast((line) => LIMIT.test(line)) ?? lines.at(-1);
  const limit: CallFailure = { kind: "limit", cause: `The agent met a usage limit${quote(notice)}`, until };

  if (timedOutAfter) return { kind: "passing", cause: `The agent ran past ${timedOutAfter} seconds${said}` };
  if (exitCode === 0 && !report.error) {
    const isBareNotice = !report.tokens && lastWords.length <= BARE_NOTICE_LENGTH && until
      && LIMIT.test(words);
    return isBareNotice ? limit : undefined;
  }
  if (exitCode === 126 || exitCode === 127) {
    return { kind: "permanent", cause: `The agent could not be started${said}` };
  }

  const status = report.status ?? host?.statusOfExit?.[exitCode] ?? 0;
  const cause = `The agent ${exitCode === 0 ? "failed" : `exited with status ${exitCode}`}${said}`;
  if (UNPAID.test(words)) return { kind: "permanent", cause };
  if (report.resetsAt || status === 429 || LIMIT.test(words)) return limit;
  const permanent = PERMANENT_STATUSES.includes(status) || host?.permanentExits?.includes(exitCode)
    || NOT_SIGNED_IN.test(words);
  return { kind: permanent ? "permanent" : "passing", cause };
}
