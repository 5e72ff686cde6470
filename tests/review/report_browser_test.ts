import assert from "node:assert/strict";
import { GOAL, sandboxTest, until } from "../support/sandbox.ts";
import { AWKWARD, AWKWARD_TITLES, numbered, writeBacklog } from "./backlogs.ts";
import { ignore, withBrowser } from "./browser.ts";
import { LONG_NOTE, QUESTION, showcase } from "./showcase.ts";

const PAGE = ".git/goal/report.html";
const PHONE = { viewport: { width: 360, height: 740 } };
const fitsTheScreen = (page) => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

const shown = (page, within = "main") =>
  page.locator(`${within} .goals li:visible`).evaluateAll((all) => all.map((it) => it.dataset.key));

/** All that a reader would notice losing. */
const placeOf = (page) =>
  page.evaluate(() => ({
    scrollY,
    focus: document.activeElement.textContent,
    focusTop: Math.round(document.activeElement.getBoundingClientRect().top),
    search: document.querySelector("input").value,
    openFolds: document.querySelectorAll("details[open]").length,
  }));

sandboxTest(
  "in Chromium, a supervisor sees what needs them, who works and why a goal is done",
  async (box, test) => {
    const successor = await showcase(box);
    const status = await box.ok("status");
    await box.ok("report");
    await withBrowser(async (open) => {
      const page = await open(box.path(PAGE));
      const view = page.locator(".view:visible");
      const panel = (title) => view.locator(`.panel[data-key="${title}"]`);
      const visit = (id) => page.goto(`${page.url().split(/[?#]/)[0]}#goal:${id}`);

      await test.step("the overview has the lists of the status, with their commands", async () => {
        for (const [list, group] of [["needsYou", "#needs"], ["working", "#working"], ["ready", "#next"]]) {
          assert.deepEqual(await shown(page, group), status[list].map(({ goalID }) => goalID));
        }
        assert.deepEqual(await page.locator("#needs .badge").allInnerTexts(), [
          "has a question",
          "stalled",
          "needs approval",
          "regressed",
          "has caveats",
        ]);
        assert.deepEqual(
          await page.locator("#needs .command").allInnerTexts(),
          status.needsYou.map(({ command }) => command),
        );
        assert.match(
          await page.innerText("#working"),
          /agent-1 · Started .*, in \.\.\/import[^]*0 of 1 check passed/,
        );
        assert.ok((await page.innerText("#needs")).includes(`${QUESTION}\nUntil: DNS is set up`));
        assert.match(await page.innerText("#next"), /1 stale \(passed before files changed\)/);
        assert.equal(await page.innerText("button[value=achieved]"), "3 achieved, 1 with caveats");
        assert.equal(await page.title(), "(5) Goals");
      });

      await test.step("a phone has search and results on its first screen, and the whole graph", async () => {
        const phone = await open(box.path(PAGE), { ...PHONE, colorScheme: "dark" });
        const ground = (it) => it.evaluate(() => getComputedStyle(document.body).backgroundColor);
        assert.deepEqual(
          [await ground(page), await ground(phone)],
          ["rgb(245, 246, 248)", "rgb(14, 17, 22)"],
        );
        assert.ok(await fitsTheScreen(phone));
        for (const button of await phone.locator(".filters button").all()) {
          const { x, width } = await button.boundingBox();
          assert.ok(x + width <= PHONE.viewport.width);
        }
        assert.ok((await phone.locator("#graph > svg").boundingBox()).width < PHONE.viewport.width);
        const found = {
          superseded: ["import"],
          "STALE": ["terms", "search"],
          "agent-1": [successor],
          "ready #backend": ["api"],
        };
        for (const [text, ids] of Object.entries(found)) {
          await phone.fill("input", text);
          assert.deepEqual(await shown(phone), ids);
          assert.ok((await phone.locator(".goals li:visible").first().boundingBox()).y < 350);
        }
        await phone.fill("input", "zebra");
        assert.match(await phone.innerText("#found"), /No goals match/);
      });

      await test.step("each goal says why it is in its state, and what to do", async () => {
        for (const [id, pattern] of Object.entries({
          email: /goal reply email/,
          totals: /failed its latest recheck[^]*goal reopen totals/,
          search: /goal verify search/,
          api: /Nothing holds it back[^]*goal start api/,
          launch: /Waiting for the prerequisites api, email/,
          import: /Replaced by import-v2/,
        })) {
          await visit(id);
          assert.match(await view.locator(".standing").innerText(), pattern);
        }
        await view.locator(".standing a").click();
        assert.equal(await view.getAttribute("id"), `goal:${successor}`);
      });

      await test.step("output opens at the failure, and a long note is folded", async () => {
        assert.match(await panel("Checks").innerText(), /not run here[^]*In another worktree it failed/);
        assert.match(await panel("History").innerText(), /31 earlier lines\s+ok 32 .*\nok 33 .*\nnot ok 34 /);
        assert.ok(!(await panel("History").innerText()).includes(LONG_NOTE));
        await panel("History").locator(".long summary").click();
        assert.ok((await panel("History").innerText()).includes(LONG_NOTE));
        assert.match(await panel("Corrections").innerText(), /out of scope[^]*Excel 97/);
      });

      await test.step("a review has the proof, the tests and the diff, and how to answer", async () => {
        await visit("auth");
        assert.match(
          await view.innerText(),
          /shown by 40 tests[^]*Expiry is checked[^]*2 calls, 36,800 tokens, \$0.42/,
        );
        assert.equal(await view.locator(".diff .added").count(), 40);
        await page.goto(page.url().replace("#goal:auth", "#goal%3Atax"));
        assert.match(
          await view.innerText(),
          /goal approve tax\s+goal reply tax[^]*region no longer exists[^]*Edits to tests[^]*-tax case 1\n[^]*src\/tax.txt/,
        );
        assert.match(await panel("History").locator("li.blocked").innerText(), /^Finish refused/);
      });

      await test.step("a regressed goal shows its failure", async () => {
        await visit("totals");
        assert.match(await panel("Checks").locator("li.blocked").innerText(), /failed[^]*not ok 1 /);
      });

      await test.step("the history of a fixed goal starts with its success", async () => {
        await visit("schema");
        assert.deepEqual(await panel("History").locator("b").allInnerTexts(), [
          "Closed as achieved",
          "Proof: 1 of 1 check passed",
          "Note by test",
          "0 of 1 check passed",
          "Created",
        ]);
        await panel("History").getByText("0 of 1 check passed").click();
        assert.match(
          await panel("History").innerText(),
          /sh test\/run.sh schema\s+failed\s+[\d.]+ m?s · exit status 1/,
        );
      });

      await test.step("a check leads to its round, and Back returns to the link", async () => {
        const focused = () => page.evaluate("document.activeElement.textContent");
        await panel("Checks").getByText("checked").click();
        await until(async () => /^Proof: 1 of 1/.test(await focused()));
        await page.goBack();
        await until(async () => /^checked/.test(await focused()));
      });

      await test.step("without JavaScript, it can still be browsed", async () => {
        const plain = await open(box.path(PAGE), { javaScriptEnabled: false });
        await plain.click(`.goals [data-key="email"] a`);
        assert.match(await plain.locator(".view:visible").innerText(), /goal reply email/);
      });
    });
  },
  { ignore },
);

sandboxTest("in Chromium, the address holds the reader's place", async (box) => {
  await writeBacklog(box, numbered(30, (n) => n > 25 ? [0] : []));
  await box.ok("report");
  await withBrowser(async (open) => {
    const page = await open(box.path(PAGE), PHONE);
    await page.fill("input", "goal g00");
    await page.click("button[value=ready]");
    assert.equal((await shown(page)).length, 8);
    await page.click("#next .more");
    const address = "?q=goal+g00&state=ready&all=next";
    assert.ok(page.url().endsWith(address));
    assert.equal((await shown(await open(box.path(PAGE), { address }))).length, 26);

    await page.focus("[data-key=g0020] a");
    const before = await placeOf(page);
    assert.ok(before.scrollY > 0);
    await page.keyboard.press("Enter");
    await page.locator("article h1:focus").waitFor();
    assert.deepEqual([await page.title(), await page.evaluate("scrollY")], ["Goal g0020", 0]);
    await page.goBack();
    await page.locator("main a:focus").waitFor();
    await until(async () => await page.evaluate("scrollY") === before.scrollY);
    assert.deepEqual(await placeOf(page), before);

    await page.locator("#next .more").scrollIntoViewIfNeeded();
    await page.click("#next .more");
    const { y } = await page.locator("#next .more").boundingBox();
    assert.ok(y > 0 && y < PHONE.viewport.height, `"Show fewer" went to ${y}`);

    const lost = await open(box.path(PAGE), { address: "#goal:nope" });
    assert.match(await lost.innerText(".view:visible"), /Nothing here has the address #goal:nope/);
    assert.equal(await lost.title(), "Not in this report");
  });
}, { ignore });

sandboxTest("in Chromium, a watched page follows the goals and keeps the reader's place", async (box) => {
  await writeBacklog(box, numbered(20, () => []));
  await box.ok(["note", "g0001", "--message", LONG_NOTE]);
  for (const n of [1, 2, 3, 4, 5, 6]) await box.ok(["note", "g0001", "--message", `${n}\n`.repeat(7)]);
  const watcher = box.start(GOAL, ["report", "--watch"]);
  try {
    await until(() => box.exists(PAGE));
    const file = () => Deno.statSync(box.path(PAGE));
    const first = file();
    await withBrowser(async (open) => {
      const list = await open(box.path(PAGE), { ...PHONE, address: "?all=next" });
      await list.fill("input", "g00");
      await list.focus("[data-key=g0015] a");
      const goal = await open(box.path(PAGE), { ...PHONE, address: "#goal:g0001" });
      await goal.click(".long summary");
      const desktop = await open(box.path(PAGE), { address: "#goal:g0001" });
      const read = desktop.locator("article:visible .history li").nth(3);
      await read.evaluate((it) => it.scrollIntoView({ block: "center" }));
      const { y } = await read.boundingBox();
      const id = await read.getAttribute("id");
      const before = await Promise.all([list, goal].map(placeOf));
      assert.ok(before.every(({ scrollY }) => scrollY > 0));

      // A page that frames the report without its key learns nothing.
      box.write(
        "../other.html",
        `<script>onmessage = ({ data }) => window.told = data</script><iframe name="report a b" src="work/${PAGE}"></iframe>`,
      );
      const other = await open(box.path("../other.html"), { mayLoad: box.path(PAGE) });
      await until(() => other.evaluate("window.told"));
      assert.deepEqual(await other.evaluate("told"), { reload: true });

      for (let looks = 0; looks < 2; looks++) await list.waitForEvent("framedetached");
      assert.equal(file().ino, first.ino);
      await box.ok(["note", "g0001", "--message", "<b>News</b>"]);
      await box.ok("pause g0002 --as blocked --reason Why?");
      await list.locator("#needs [data-key=g0002]").waitFor();
      await goal.locator("article:visible").getByText("<b>News</b>").waitFor();
      const after = await Promise.all([list, goal].map(placeOf));
      for (const [n, { scrollY, focusTop, ...place }] of after.entries()) {
        assert.deepEqual({ ...before[n], ...place }, before[n]);
        // What came in above it has moved the scroll, and not what the reader sees.
        assert.ok(scrollY > before[n].scrollY && Math.abs(focusTop - before[n].focusTop) <= 1);
      }
      assert.equal(await list.title(), "(1) Goals");
      await desktop.locator("article:visible").getByText("<b>News</b>").waitFor();
      assert.ok(Math.abs((await desktop.locator(`[id="${id}"]`).boundingBox()).y - y) <= 1);

      assert.ok(await list.locator("#ended").isHidden());
      watcher.child.kill("SIGINT");
      assert.equal((await watcher.done).code, 0);
      await list.locator("#ended").waitFor();
    });
  } catch (error) {
    await box.sh(`kill ${watcher.child.pid} || true`);
    throw error;
  }
}, { ignore });

sandboxTest("in Chromium, markup in any text stays text", async (box) => {
  await writeBacklog(box, AWKWARD);
  const nasty = (label) => `${label} </code></pre></details>${AWKWARD_TITLES.slice(0, 3).join(" ")}`;
  box.write("output.txt", nasty("output"));
  box.write("../proof.html", nasty("evidence"));
  const items = [nasty("item"), nasty("dropped")].flatMap((
    it,
  ) => ["--item", it, "--verify", "cat output.txt; false # <b>"]);
  await box.init("old", {
    flags: ["--objective", nasty("objective"), "--criterion", nasty("criterion"), ...items],
  });
  const drop = (await box.ok("ledger list old")).items[1].id;
  const { goalID } = await box.ok(["supersede", "old", "--drop", drop, "--reason", nasty("reason")]);
  await box.ok(["note", goalID, "--message", nasty("note"), "--next-action", nasty("next")]);
  box.write("<img src=x>.txt", nasty("diff"));
  await box.run(["verify", goalID]);
  await box.versioned("checkpoint", goalID, "--evidence ../proof.html");
  await box.ok(["pause", goalID, "--reason", nasty("blocker")]);
  await box.ok("report");
  await box.ok("report end --output ../end.html");

  await withBrowser(async (open) => {
    const page = await open(box.path(PAGE), { ...PHONE, address: "?all=needs" });
    assert.deepEqual([await page.locator("script").count(), await page.locator("img").count()], [1, 0]);
    assert.match(await page.locator("main").innerText(), /Dependency cycle: 1.5, a--b/);
    assert.ok(await fitsTheScreen(page));
    for (const { id, title } of AWKWARD) {
      await page.click(`.goals [data-key="${id}"] a >> nth=0`);
      assert.equal(await page.locator(".view:visible h1 .text").textContent(), title);
      assert.ok(await fitsTheScreen(page), id);
      await page.goBack();
    }
    await page.click(`.goals [data-key="${goalID}"] a`);
    const text = await page.locator(".view:visible").textContent();
    for (
      const label of "objective criterion item dropped reason note next output evidence blocker diff".split(
        " ",
      )
    ) {
      assert.ok(text.includes(nasty(label)), label);
    }
    assert.ok(await fitsTheScreen(page));
    assert.equal(await (await open(box.path("../end.html"))).title(), AWKWARD_TITLES[0]);
  });
}, { ignore });

sandboxTest("in Chromium, among 1,000 goals, one can be found, traced and opened", async (box) => {
  await writeBacklog(box, numbered(1000, (n) => [n >> 1, Math.floor(n / 3)]));
  await box.ok("pause g0500 --reason later");
  await box.ok("report");
  await withBrowser(async (open) => {
    const page = await open(box.path(PAGE));

    assert.equal(await page.locator("#graph .box").count(), 1000);
    await page.click("button[value=paused]");
    assert.deepEqual(await shown(page), ["g0500"]);
    assert.equal(await page.locator("#graph .box:not(.faded)").count(), 1);
    await page.click("button[value=paused]");

    const width = async () => (await page.locator("#graph > svg").boundingBox()).width;
    const fitted = await width();
    await page.click("[aria-label='Zoom in']");
    assert.ok(await width() > 1.4 * fitted);
    await page.hover("#graph [data-id=g0777]");
    assert.equal(await page.locator("#graph .lit").count(), 2);

    await page.fill("input", "GOAL g0777");
    assert.deepEqual(await shown(page), ["g0777"]);
    await page.click(".goals li:not([hidden]) a");
    assert.deepEqual(await page.locator("article:visible .links code").allInnerTexts(), ["g0259", "g0388"]);
  });
}, { ignore });

sandboxTest("in Chromium, a report on no goals says so", async (box) => {
  await box.ok("report");
  await withBrowser(async (open) =>
    assert.match(await (await open(box.path(PAGE))).innerText("main"), /No goals yet/)
  );
}, { ignore });
