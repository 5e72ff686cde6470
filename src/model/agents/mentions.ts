// Claude Code and Gemini CLI attach the file that an `@word` in a prompt names. Prompts quote output and notes,
// which an agent or a test can fill with any such word.

const ATTACHING_HOST = /\b(claude|gemini)\b/;
const NOTE = "\nEach `\\@` above stands for a plain at sign.\n";

/** The prompt, in a form from which the agent's host attaches nothing. */
export function withoutMentions(prompt: string, agent: string): string {
  const escaped = ATTACHING_HOST.test(agent) ? prompt.replace(/(?<!\\)@(?=\S)/g, "\\@") : prompt;
  return escaped === prompt ? prompt : escaped + NOTE;
}
