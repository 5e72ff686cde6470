// Runs first in every build, once the runtime has read its settings.

/** Undoes what HIDE_RUNTIME_SETTINGS did, so that checks and agents get the environment that the user gave. */
function restoreRuntimeSettings(): void {
  if (Deno.env.get("DENO_NO_UPDATE_CHECK") !== "for-goal") return;
  Deno.env.delete("DENO_NO_UPDATE_CHECK");
  Deno.env.delete("DENO_DISABLE_NODE_SHIM");
  for (const [name, value] of Object.entries(Deno.env.toObject())) {
    if (!name.startsWith("GOAL_HIDDEN_")) continue;
    Deno.env.delete(name);
    Deno.env.set(name.slice("GOAL_HIDDEN_".length), value);
  }
}

function liesUnderDev(folder: string): boolean {
  try {
    return Deno.realPathSync(folder).startsWith("/dev/");
  } catch {
    return false;
  }
}

/** Deno opens a path under /dev, such as /dev/shm or /dev/stdin, only for a program that has every permission. */
function needsDev(): boolean {
  return [".", Deno.env.get("TMPDIR") ?? "/tmp"].some(liesUnderDev)
    || Deno.args.some((argument) => /^(--[\w-]+=)?\/dev\//.test(argument));
}

restoreRuntimeSettings();
// Git's hooks get these. They would point git, ours or a test's, at the hook's repository wherever it runs.
for (const name of Object.keys(Deno.env.toObject())) {
  if (/^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY|QUARANTINE_PATH)$/.test(name)) {
    Deno.env.delete(name);
  }
}
// No stack is ever shown, and every look for a file that is not there would record one.
Error.stackTraceLimit = 0;
// goal never uses the network. Without the permission, no library in it can either.
if (!needsDev()) Deno.permissions.revokeSync({ name: "net" });
