import type { Achievement, Verification } from "../../gen/types.ts";
import { byteLength, clip } from "../model/base/text.ts";

const PASSING_BYTES = 1000;
const FAILING_BYTES = 6000;

/** A round's answer, cut to what an agent can afford: failures first, then the work, then as many others as fit. */
export function shortened<Output extends Achievement | Verification>(output: Output): Output {
  const limit = output.items.every(({ result }) => result === "pass") ? PASSING_BYTES : FAILING_BYTES;
  const fits = (value: unknown) => byteLength(JSON.stringify(value)) <= limit;
  if (fits(output)) return output;
  const rank = ({ result, role }: Output["items"][number]) => result !== "pass" ? 0 : role === "work" ? 1 : 2;
  const items = output.items.map((it) => ({ ...it, item: clip(it.item, 60), verify: clip(it.verify, 60) }))
    .sort((a, b) => rank(a) - rank(b));
  const files = "testFiles" in output && output.testFiles;
  const lean = {
    ...output,
    ...files
      && {
        testFiles: Object.fromEntries(
          Object.entries(files).map(([kind, paths]) => [kind, paths?.slice(0, 2)]),
        ),
      },
  };
  const first = (count: number) => ({
    ...lean,
    items: items.slice(0, count),
    unlisted: items.length - count || undefined,
  });
  let count = 0;
  while (count < items.length && fits(first(count + 1))) count++;
  return first(count);
}
