// Headless Chromium, found on the PATH or through CHROMIUM.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

const found = new Deno.Command("sh", { args: ["-c", "command -v chromium || command -v chromium-browser"] });
const executablePath = Deno.env.get("CHROMIUM") ?? new TextDecoder().decode(found.outputSync().stdout).trim();

/** These tests are slow, so `.ci/long/pictures` asks for them. */
export const ignore = !Deno.env.get("GOAL_TEST_BROWSER");

/** Gives `use` a function that opens a file. No page may log an error, open a dialog or request another file. */
export async function withBrowser(use) {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const complaints = [];
  try {
    await use(async (file, { address = "", mayLoad = file, ...options } = {}) => {
      const url = pathToFileURL(file).href;
      const allowed = [url, pathToFileURL(mayLoad).href];
      const page = await browser.newPage({
        viewport: { width: 1280, height: 800 },
        offline: true,
        ...options,
      });
      page.on("console", (it) => ["error", "warning"].includes(it.type()) && complaints.push(it.text()));
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("dialog", (dialog) => (complaints.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
      page.on(
        "request",
        (it) => allowed.includes(it.url().split(/[?#]/)[0]) || complaints.push(`request: ${it.url()}`),
      );
      await page.goto(url + address);
      return page;
    });
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
  }
}
