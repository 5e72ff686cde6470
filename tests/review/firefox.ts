// A watched page in Firefox, which Playwright cannot drive as Debian ships it. So this speaks WebDriver BiDi.
import assert from "node:assert/strict";
import { GOAL, sandboxTest, until } from "../support/sandbox.ts";

const PAGE = ".git/goal/report.html";

/** Gives a function that evaluates an expression in the page at `url`. */
async function openPage(profile, url) {
  const announcement = `${profile}/WebDriverBiDiServer.json`;
  let server;
  await until(async () => server = await Deno.readTextFile(announcement).then(JSON.parse).catch(() => {}));
  const socket = new WebSocket(`ws://127.0.0.1:${server.ws_port}/session`);
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  const send = (method, params) =>
    new Promise((resolve, reject) => {
      socket.onmessage = ({ data }) => {
        const { result, error } = JSON.parse(data);
        error ? reject(new Error(data)) : resolve(result);
      };
      socket.send(JSON.stringify({ id: 1, method, params }));
    });
  await send("session.new", { capabilities: {} });
  const { context } = await send("browsingContext.create", { type: "tab" });
  await send("browsingContext.navigate", { context, url, wait: "complete" });
  return async (expression) =>
    (await send("script.evaluate", { expression, target: { context }, awaitPromise: false })).result?.value;
}

sandboxTest(
  "in Firefox, a watched page follows its file, keeps its place and sees the watcher end",
  async (box) => {
    await box.init("g");
    for (const n of [1, 2, 3, 4, 5, 6]) await box.ok(["note", "g", "--message", `${n}\n`.repeat(7)]);
    const profile = box.path("../profile");
    Deno.mkdirSync(profile);
    const watcher = box.start(GOAL, ["report", "--watch"]);
    const flags = [
      "--headless",
      "--offline",
      "--no-remote",
      "--profile",
      profile,
      "--remote-debugging-port",
      "0",
    ];
    const firefox = box.start("firefox-esr", flags);
    try {
      await until(() => box.exists(PAGE));
      const inPage = await openPage(profile, `file://${box.path(PAGE)}#goal%3Ag`);
      const top = () => inPage("Math.round(read.getBoundingClientRect().top)");
      await inPage(
        `(read = document.querySelectorAll(".history li")[2]).scrollIntoView({ block: "center" })`,
      );
      const before = await top();
      await box.ok(["note", "g", "--message", "<b>News</b>"]);
      await until(() => inPage(`document.body.innerText.includes("<b>News</b>")`));
      assert.ok(Math.abs(await top() - before) <= 1);

      const saysEnded = () => inPage(`document.body.innerText.includes("no longer kept current")`);
      assert.equal(await saysEnded(), false);
      watcher.child.kill("SIGINT");
      await until(saysEnded);
    } finally {
      await box.sh(`kill ${watcher.child.pid} ${firefox.child.pid} || true`);
      await Promise.all([watcher.done, firefox.done]);
    }
  },
);
