// Should the program ever stop with work still waiting, that must not look like success.

Deno.exitCode = 1;
// Imported on demand, the module is in Deno's code cache before we exit. A top-level `await` is avoided, as it makes
// the bundler put one more file behind each import.
import("./src/cli/main.ts").then(async ({ main }) => Deno.exit(await main(Deno.args)));
