import { main } from "./src/hosts/cli/main.ts";

Deno.exit(await main(Deno.args));
