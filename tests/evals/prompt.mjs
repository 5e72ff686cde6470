import { readdirSync, readFileSync } from "node:fs";

const SKILL = new URL("../../skill/goal-ledger/", import.meta.url);

/** The model has no tools here, so it is given every page of the skill at once. */
export default function prompt({ vars }) {
  const pages = [
    "SKILL.md",
    ...readdirSync(new URL("references", SKILL)).sort().map((it) => `references/${it}`),
  ]
    .map((name) => `<page name="${name}">\n${readFileSync(new URL(name, SKILL), "utf8")}</page>`);
  return [
    {
      role: "system",
      content: `You are a coding agent with a shell. You have this skill.\n\n${pages.join("\n")}`,
    },
    { role: "user", content: `${vars.situation}\n\nSay what you do next, with the exact commands, and why.` },
  ];
}
