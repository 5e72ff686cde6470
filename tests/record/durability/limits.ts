import { sandboxTest } from "../../support/sandbox.ts";
import { LIMIT_CASES } from "./support/limits.ts";

for (const [name, { large, check }] of Object.entries(LIMIT_CASES)) {
  if (!large) sandboxTest(`limits: ${name}`, check);
}
