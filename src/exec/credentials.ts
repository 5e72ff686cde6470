import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Leak } from "./leaks.ts";

/** Without the rule that lets a comment in the text switch the others off. */
const RULES = rules.filter((rule) => !rule.meta.id.endsWith("filter-comments")).map((rule) => ({
  id: rule.meta.id,
  rule,
}));

export async function credentials(text: string): Promise<Leak[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: "evidence.md", ext: ".md", contentType: "text" },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  return messages.map(({ range: [start, end], ruleId }) => {
    // Some rules report only the start of a secret, so the rest of its line goes with it.
    const lineEnd = text.indexOf("\n", end);
    const what = `a credential (${ruleId.replace(/^.*secretlint-rule-/, "")})`;
    return { start, end: lineEnd < 0 ? text.length : lineEnd, what, standIn: "[redacted]" };
  });
}
