// How a host starts goal. Settings get committed, so they hold no path of this machine.
import path from "path-browserify";
import { launchLine, selfCommand } from "../exec/self.ts";
import { shellWord } from "../model/base/text.ts";
import type { Workspace } from "../system/workspace.ts";

/** A project's own `node_modules/.bin` does not count, as it is there only during an npm command. */
export function isOnPath({ system }: Workspace): boolean {
  return (system.env("PATH") ?? "").split(":")
    .some((folder) =>
      !folder.endsWith("node_modules/.bin") && isProgram(path.resolve(system.cwd, folder, "goal"))
    );
}

function isProgram(file: string): boolean {
  try {
    const { isFile, mode } = Deno.statSync(file);
    return isFile && !!(mode! & 0o111);
  } catch {
    return false;
  }
}

/** A script that starts this very program, or, once that has moved, the next `goal` on the PATH. */
export function launcherScript(): string {
  const words = selfCommand();
  const present = words.filter((word) => word.startsWith("/")).map((file) => `[ -e ${shellWord(file)} ]`);
  return [
    "#!/bin/sh",
    "# Written by `goal setup`. The host's settings put this folder first on the PATH.",
    `${present.join(" && ")} && ${launchLine(words)}`,
    `case $PATH in *:*) PATH=\${PATH#*:}; exec goal "$@" ;; esac`,
    "exit 127\n",
  ].join("\n");
}
