// Imported on demand, the module is in Deno's code cache before we exit.
const { main } = await import("./src/frontends/cli/main.ts");
Deno.exit(await main(Deno.args));
