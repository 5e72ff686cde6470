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
