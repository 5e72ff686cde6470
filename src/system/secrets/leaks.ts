// What must not be committed with a goal: local paths and credentials.
import stripAnsi from "strip-ansi";
import { asPattern, printable, withLf } from "../text.ts";
import type { Secret } from "./credentials.ts";

// Finding secrets in text. Hiding a harmless value costs little, but refusing one stops honest work, so each
// find says whether it is certain.

/** Shorter values, such as `true`, are settings, and hiding them would garble the output. */
const SHORTEST_SECRET = 6;

const URL_PASSWORD = /:\/\/[^\s/:@]*:(?<value>[^\s/?#"'`]+)@(?<host>[\w.-]*)/dg;
const AUTHORIZATION = /(?:\bBearer|\bAuthorization["']?: *["']?(?:Basic|Token)) +(?<value>[\w.~+/-]+=*)/dgi;
const SECRET_NAME_END = [
  "SECRET|TOKEN|PASS(?:WORD|WD|PHRASE)|CREDENTIALS?|COOKIE|KEY_BASE|_(?:AUTH|PAT|PASS|PWD)",
  "(?:API|ACCESS|SECRET|PRIVATE)-?KEY",
  "(?<!PUBLIC|PUBLISHABLE|CACHE|PRIMARY|FOREIGN|SORT|PARTITION|IDEMPOTENCY)_KEY",
].join("|");
const ASSIGNMENT = new RegExp(
  `(?:${SECRET_NAME_END})["']?(?<sign> *[=:] *)(?<value>"[^"\\n]*"|'[^'\\n]*'|[^\\s"'\`=][^\\s"'\`]*)`,
  "dgi",
);

/** How each credential that secretlint knows begins. Text with none of these does not load it. */
const VENDOR_PREFIXES = "gh[pousr]_|github_pat_|glpat-|npm_|xox[a-z]-|xapp-|sk-|gsk_|hf_|lin_api_|ntn_|SG\\.|"
  + "shp[a-z]{2}_|glc_|glsa_|ops_|hv[sbr]\\.|vc[piark]_|dapi|dckr_pat_|figd_";
const VENDOR_MARK = new RegExp(
  `(?<![A-Za-z])(?:${VENDOR_PREFIXES})[\\w+/.-]{20}|hooks\\.slack\\.com/|:x-oauth-basic@|PRIVATE KEY|`
    + "(?:ACCESS|[Aa]ccess)_?(?:KEY|[Kk]ey)",
);

/** A variable, a template, a path or a mask stands where the secret would be. */
const STAND_IN = /^["']?(?:\\?[$<{[%*]|[.~]*\/[\w.-]+\/|sha\d+:)/;
const MADE_UP = /test|example|sample|dummy|fake|placeholder|changeme|your|password|secret|xxxx/i;
const PRIVATE_HOST = /^[^.]*$|^(?:127|0)\.|(?:^|\.)(?:example(?:\.\w+)?|test|invalid|local|localhost)$/i;

/** Random text keeps switching between digits, small letters and capitals. Words and names do not. */
function looksGenerated(value: string): boolean {
  const switches = value.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  const capitals = value.match(/[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0;
  return value.length >= 12 && switches + capitals >= 4 && !MADE_UP.test(value);
}

function opensPublicHost(password: string, host: string): boolean {
  return password.length >= 8 && !MADE_UP.test(password) && !PRIVATE_HOST.test(host);
}

/** `judge` gives nothing where the match is no secret at all. */
function secretsBy(
  text: string,
  pattern: RegExp,
  kind: string,
  judge: (groups: Record<string, string>) => "certain" | "possible" | undefined,
): Secret[] {
  return [...text.matchAll(pattern)].flatMap(({ groups, indices }) => {
    const { value } = groups!;
    const verdict = STAND_IN.test(value) ? undefined : looksGenerated(value) ? "certain" : judge(groups!);
    const [start, end] = indices!.groups!.value!;
    const isShortened = /\.\.\.|…/.test(text.slice(start, end + 1));
    return verdict ? [{ start, end, kind, certain: verdict === "certain" && !isShortened }] : [];
  });
}

export async function findSecrets(text: string): Promise<Secret[]> {
  const isLong = (value: string) => value.length >= SHORTEST_SECRET;
  return [
    ...VENDOR_MARK.test(text) ? await (await import("./credentials.ts")).vendorCredentials(text) : [],
    ...secretsBy(
      text,
      URL_PASSWORD,
      "password in a URL",
      ({ value, host }) => opensPublicHost(value, host) ? "certain" : "possible",
    ),
    // In "Bearer authentication failed", the next word is only prose.
    ...secretsBy(
      text,
      AUTHORIZATION,
      "authorization token",
      ({ value }) => isLong(value) && !/^[A-Za-z][a-z]*\.?$/.test(value) ? "possible" : undefined,
    ),
    // "Unexpected token: semicolon" and "token = next()" are prose and code.
    ...secretsBy(
      text,
      ASSIGNMENT,
      "value of a secret setting",
      ({ value, sign }) => sign === "=" && isLong(value) ? "possible" : undefined,
    ),
  ];
}

export interface Leak {
  start: number;
  end: number;
  what: string;
  /** What to put in its place. */
  standIn: string;
}

function localPaths(text: string, root: string): Leak[] {
  const home = Deno.env.get("HOME")?.replace(/\/+$/, "");
  const homes = ["/(?:home|Users)/[\\w.-]+", "/root", ...home ? [asPattern(home)] : []].join("|");
  // A path that goes on from a host name or another path is not the same path.
  const whole = (path: string) => new RegExp(`(?<![\\w.~-])(?:${path})(?![\\w-])`, "g");
  const kinds: [RegExp | false, string, string][] = [
    [/file:\/\/(?:localhost)?(?=\/)/gi, "a file: link", "file "],
    // A root of one short name, such as /app, is also a common part of other paths.
    [
      root !== "/" && (root.lastIndexOf("/") > 0 ? new RegExp(asPattern(root), "g") : whole(asPattern(root))),
      "the workspace's absolute path",
      ".",
    ],
    [whole(homes), "a path in a home folder", "~"],
    [/\b[A-Za-z]:\\+Users\\+[\w.-]+/g, "a path in a home folder", "~"],
  ];
  return kinds.flatMap(([pattern, what, standIn]) =>
    pattern
      ? [...text.matchAll(pattern)].map((it) => ({
        start: it.index,
        end: it.index + it[0].length,
        what,
        standIn,
      }))
      : []
  );
}

function asLeak({ start, end, kind }: Secret): Leak {
  return { start, end, what: `a credential (${kind})`, standIn: "[redacted]" };
}

async function certainSecrets(text: string): Promise<Leak[]> {
  return (await findSecrets(text)).filter(({ certain }) => certain).map(asLeak);
}

/** Where two leaks overlap, the first covers both. */
function inOrder(found: Leak[]): Leak[] {
  const leaks: Leak[] = [];
  for (const leak of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = leaks.at(-1);
    if (last && leak.start < last.end) last.end = Math.max(last.end, leak.end);
    else leaks.push(leak);
  }
  return leaks;
}

/** One line for each leak, naming file and line but never the leaked text. */
function describe(name: string, text: string, leaks: Leak[]): string[] {
  let line = 1;
  let position = text.indexOf("\n");
  return [...new Set(
    inOrder(leaks).map(({ start, what }) => {
      for (; position >= 0 && position < start; position = text.indexOf("\n", position + 1)) line++;
      return `${name}:${line}: holds ${what}`;
    }),
  )];
}

/** All that is worth hiding in `text`, in order, including values that only might be secret. */
async function findLeaks(text: string, root: string): Promise<Leak[]> {
  return inOrder([...localPaths(text, root), ...(await findSecrets(text)).map(asLeak)]);
}

/** Describes the credentials in `text`. It leaves out what may be made up, so a find is grounds to refuse. */
export async function credentialsIn(name: string, text: string): Promise<string[]> {
  return describe(name, text, await certainSecrets(text));
}

/** Describes the credentials and the local paths in `text`. */
export async function describeLeaks(
  name: string,
  text: string,
  root: string,
): Promise<string[]> {
  return describe(name, text, [...localPaths(text, root), ...await certainSecrets(text)]);
}

const SECRET_NAME =
  /SECRET|TOKEN|PASS(WORD|WD|PHRASE)|CREDENTIAL|PRIVATE|COOKIE|APIKEY|(^|_)(KEY|AUTH|PAT|PASS|DSN)(_|$)|_PWD$/i;

/** The secret-looking values in the environment, longest first. Each line of a value counts alone too. */
function secretValues(): string[] {
  return Object.entries(Deno.env.toObject())
    .flatMap(([name, value]) => [
      ...SECRET_NAME.test(name) ? [value, ...value.split(/\r?\n/)] : [],
      ...[...value.matchAll(URL_PASSWORD)].map(({ groups }) => groups!.value),
    ])
    .filter((value) => value.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
}

/** Output as plain text: nothing in it can move the cursor or change colours. */
export function plainText(output: string): string {
  return printable(withLf(stripAnsi(output)).replaceAll("\r", "\n"));
}

/** Makes a command's output fit to store and to commit. */
export async function redact(output: string, root: string): Promise<string> {
  const text = secretValues().reduce(
    (text, secret) => text.replaceAll(secret, "[redacted]"),
    plainText(output),
  );
  if (text.trim() === "") return "";
  let redacted = "";
  let position = 0;
  for (const { start, end, standIn } of await findLeaks(text, root)) {
    redacted += text.slice(position, start) + standIn;
    position = end;
  }
  return redacted + text.slice(position);
}
