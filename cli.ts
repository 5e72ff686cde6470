// Imported this way, the module is in Deno's code cache before we exit.
const { main } = await import("./src/hosts/cli/main.ts");

Deno.exit(await main(Deno.args));
