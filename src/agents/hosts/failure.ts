// Telling apart the ways in which an agent's call fails, as each needs another response.
import { clip, oneLine } from "../../system/text.ts";
import type { Host, HostReport } from "./events.ts";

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
  /credit balance is too low|insufficient_quota|out of (usage )?credits|quota exceeded\. check your plan/i;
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

// Finding when a usage limit ends, in the prose that announces it. Times are milliseconds since the epoch.

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const UNITS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE, h: 60 * MINUTE, d: DAY };
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/** Hosts round to the minute, so a time of day that has only just passed is today's, and not tomorrow's. */
const JUST_PASSED = 30 * MINUTE;

const LEAD = /\b(?:resets?|try again|retry|available again|until)\b[^\n]*/gi;
const AMOUNT =
  /(\d+(?:\.\d+)?) ?(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])/gi;
const ISO = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)/;
const DATE = new RegExp(`\\b(${MONTHS.join("|")})[a-z]* (\\d\\d?)(?!\\d)`, "i");
const CLOCK = /\b(\d\d?)(?=:\d\d| ?[ap]m)(?::(\d\d))?(?::(\d\d))? ?([ap]m)?/i;
const ZONE = /\(([A-Z][\w+/-]+)\)|\b(UTC|GMT)\b/;

/** What the clocks of a zone show at an instant, as if that were UTC. */
function wallClock(instant: number, timeZone: string): number {
  return Date.parse(`${new Date(instant).toLocaleString("sv", { timeZone }).replace(" ", "T")}Z`);
}

function zoneIn(text: string): string | undefined {
  const [, named, universal] = ZONE.exec(text) ?? [];
  try {
    return named ? new Intl.DateTimeFormat("en", { timeZone: named }).resolvedOptions().timeZone : universal;
  } catch {
    return undefined;
  }
}

/** The next time that the clocks show what the text says, such as `3pm (UTC)` or `Jan 9th, 2027 12:37 PM`. */
function clockTime(text: string, now: number, localZone: string): number | undefined {
  const [found, hour, minute = 0, second = 0, half] = CLOCK.exec(text) ?? [];
  if (!found) return undefined;
  const zone = zoneIn(text) ?? localZone;
  const hours = half ? Number(hour) % 12 + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const [, month, day] = DATE.exec(text) ?? [];
  const today = wallClock(now, zone);
  const shown = new Date(today);
  if (month) shown.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  shown.setUTCHours(hours, Number(minute), Number(second));
  if (!month && +shown < today - JUST_PASSED) shown.setUTCDate(shown.getUTCDate() + 1);
  if (month && +shown < today - 180 * DAY) shown.setUTCFullYear(shown.getUTCFullYear() + 1);
  // The zone's offset may be another by then.
  const guess = +shown - (today - now);
  return Math.floor(guess / 1000) * 1000 + (+shown - wallClock(guess, zone));
}

function afterDelay(text: string, now: number): number | undefined {
  const amounts = /\b(in|after):? \d/i.test(text) ? [...text.matchAll(AMOUNT)] : [];
  if (amounts.length === 0) return undefined;
  return amounts.reduce(
    (time, [, count, unit]) => time + Number(count) * (UNITS[unit] ?? UNITS[unit[0].toLowerCase()]),
    now,
  );
}

/** A time with no zone is read in `localZone`. The result may lie in the past. */
export function resetTime(text: string, now: number, localZone: string): number | undefined {
  const epoch = /limit reached\|(\d{10})\b/i.exec(text);
  if (epoch) return Number(epoch[1]) * 1000;
  return (text.match(LEAD) ?? [])
    .map((phrase) =>
      Date.parse(ISO.exec(phrase)?.[0] ?? "")
      || (clockTime(phrase, now, localZone) ?? afterDelay(phrase, now))
    )
    .findLast(Boolean);
}
