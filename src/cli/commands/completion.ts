import { contract } from "../../../gen/commands/completion.ts";
import { defineCommand } from "./command.ts";

/** Each script only hands the words so far to `goal __complete`, so it never goes out of date. */
const SCRIPTS = {
  bash: `_goal() {
  local IFS=$' \\n'
  COMPREPLY=($(goal __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _goal goal
`,
  zsh: `#compdef goal
_goal() {
  local -a found
  found=(\${(f)"$(goal __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [ "$funcstack[1]" = _goal ]; then _goal "$@"; else compdef _goal goal; fi
`,
  fish: `function __goal_complete
    set -l current (commandline -ct)
    goal __complete (commandline -opc)[2..-1] "$current" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$current"
end
complete -c goal -f -a '(__goal_complete)'
`,
};

export default defineCommand({
  summary: "Print a script that completes commands, flags and goal IDs",
  details:
    "Load it with `source <(goal completion bash)`, the same for zsh, or `goal completion fish | source`.",
  input: contract,
  outputs: [],
  argument: "shell",
  effect: "read",
  examples: ["bash"],
  run: ({ shell }) => SCRIPTS[shell],
  document: (script) => script,
});
