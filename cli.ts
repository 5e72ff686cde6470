import { HELPER_NAME, offerAsHelper, serveAsHelper } from "./src/store/helper-thread.ts";

// Imported on demand, each part is in Deno's code cache before we exit.
if (self.name === HELPER_NAME) {
  serveAsHelper((await import("./src/store/catalog/batch.ts")).helpWithBatch);
} else {
  offerAsHelper(import.meta.url);
  const { main } = await import("./src/hosts/cli/main.ts");
  Deno.exit(await main(Deno.args));
}
