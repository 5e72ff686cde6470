// Finding secrets in text. Hiding a harmless value costs little, but refusing one stops honest work, so each
// find says whether it is certain.
import type { Secret } from "./credentials.ts";

/** Shorter values, such as `true`, are settings, and hiding them would garble the output. */
export const SHORTEST_SECRET = 6;

export const URL_PASSWORD = /:\/\/[^\s/:@]*:(?<value>[^\s/?#"'`]+)@(?<host>[\w.-]*)/dg;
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
    return verdict ? [{ start, end, kind, certain: verdict === "certain" }] : [];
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
