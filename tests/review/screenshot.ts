// Takes docs/report.png again: `deno task build && deno run -A tests/review/screenshot.ts`.
import { join } from "node:path";
import { PROJECT, Sandbox } from "../support/sandbox.ts";
import { withBrowser } from "./browser.ts";
import { showcase } from "./showcase.ts";

const box = new Sandbox();
try {
  await box.sh("git init -q");
  await showcase(box);
  await box.ok("report");
  await withBrowser(async (open) => {
    const page = await open(box.path(".git/goal/report.html"), {
      viewport: { width: 1000, height: 860 },
      deviceScaleFactor: 1.5,
    });

    await page.screenshot({ path: join(PROJECT, "docs/report.png") });
  });
} finally {
  box.remove("..");
}
