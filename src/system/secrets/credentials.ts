// Tokens and keys in a vendor's own format, as secretlint knows them. Loading it takes as long as a whole write.
import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface Secret {
  start: number;
  end: number;
  kind: string;
  /** False for a value that may be made up, such as a test's short password. */
  certain: boolean;
}

/**
 * One rule lets a comment in the text switch the others off. Two take `postgres:postgres@localhost` for a
 * credential, so secrets.ts judges passwords in URLs itself.
 */
export const RULES = rules
  .filter((rule) => !/(filter-comments|basicauth|database-connection-string)$/.test(rule.meta.id))
  .map((rule) => ({ id: rule.meta.id, rule }));

export async function vendorCredentials(text: string): Promise<Secret[]> {
  const { messages } = await lintSource({
    source: { content: text, filePath: "evidence.md", ext: ".md", contentType: "text" },
    options: { config: { rules: RULES }, noPhysicFilePath: true },
  });
  // secrets.ts also judges `_authToken=`, where this rule takes any placeholder for a token.
  return messages.filter(({ messageId }) => messageId !== "Npmrc_authToken").map(({ range, ruleId }) => {
    // Some rules report only the start of a secret, so the rest of its line goes with it.
    const lineEnd = text.indexOf("\n", range[1]);
    const kind = ruleId.replace(/^.*secretlint-rule-/, "");
    return { start: range[0], end: lineEnd < 0 ? text.length : lineEnd, kind, certain: true };
  });
}
