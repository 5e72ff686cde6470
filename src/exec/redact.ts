import stripAnsi from "strip-ansi";
import { printable, withLf } from "../model/base/text.ts";
import { findLeaks } from "./leaks.ts";
import { SHORTEST_SECRET, URL_PASSWORD } from "./secrets.ts";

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
