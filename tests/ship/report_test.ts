import assert from "node:assert/strict";
import { sandboxTest } from "../support/sandbox.ts";
import { AWKWARD, AWKWARD_TITLES, numbered, writeBacklog } from "./backlogs.ts";
import { ignore, withBrowser } from "./browser.ts";
import { showcase } from "./showcase.ts";

const PAGE = ".git/goal/report.html";
const PHONE = { viewport: { width: 360, height: 740 } };
const views = (html) => [...html.matchAll(/<article id="goal:([^"]*)"/g)].map(([, id]) => id);
const fitsTheScreen = (page) => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);

sandboxTest("report runs no check, changes no record and by default makes no proof stale", async (box) => {
  await box.init("one", { checks: ["echo ran >> ../log"] });
  await box.ok("verify one");
  const before = box.snapshot("goals");
  assert.deepEqual(await box.ok("report"), { path: PAGE, goals: 1 });
  await box.ok("report");
  assert.match(box.read(PAGE), /1 of 1 proven/);
  assert.deepEqual([box.snapshot("goals"), box.read("../log")], [before, "ran\n"]);

  box.write("edit.txt", "new");
  await box.ok("report --output ../out/page.html");
  assert.match(box.read("../out/page.html"), /0 of 1 proven.*>stale, never seen failing</);
});

sandboxTest("a report on one goal holds its parts and what they name, and nothing else", async (box) => {
  await writeBacklog(box, [
    { id: "base" },
    { id: "epic", needs: ["base", "gone"] },
    { id: "other", needs: ["epic"], title: "Private matter" },
    { id: "part", parent: "epic", needs: ["tool"] },
    { id: "tool" },
  ]);
  for (const name of ["ep", "--goal-dir goals/epic"]) {
    assert.equal((await box.ok(`report ${name}`)).goals, 4);
    assert.deepEqual(views(box.read(PAGE)), ["base", "epic", "part", "tool"]);
    assert.match(box.read(PAGE), /id="goal:epic" class="view first"/);
    assert.doesNotMatch(box.read(PAGE), /Private matter/);
  }
  await box.refused("report nope", "not-found");
});

sandboxTest("a broken record is named on the page, and is refused as its subject", async (box) => {
  await writeBacklog(box, [{ id: "bad" }, { id: "good", needs: ["bad"] }]);
  box.write("goals/bad/criteria.yaml", "{}");
  assert.match((await box.run("report")).stderr, /Skipped "bad"/);
  assert.deepEqual(views(box.read(PAGE)), ["good"]);
  assert.match(box.read(PAGE), /<b>bad<\/b> is left out: goals\/bad\/criteria.yaml/);
  assert.ok(!box.read(PAGE).includes(box.base));
  await box.refused("report bad", "invalid-record");
});

sandboxTest("report overwrites no part of a record, and no folder", async (box) => {
  await box.init("one");
  const before = box.snapshot("goals");
  await box.refused("report --output goals/one/goal.yaml", "invalid-input", /inside a goal's record/);
  await box.refused("report --output goals/one/attempts/x.html", "invalid-input", /inside a goal's record/);
  await box.refused("report --output goals", "invalid-input", /not a regular file/);
  await box.refused("report --output -", "invalid-input", /"-": it is not a regular file/);
  assert.deepEqual(box.snapshot("goals"), before);
});

sandboxTest("a page with no room for everything says what it left out", async (box) => {
  await writeBacklog(box, numbered(2001, () => []));
  const names = ["a", "b", "c", "d"];
  for (const name of names) box.write(`../${name}.md`, name.repeat(10_000));
  await box.versioned("checkpoint", "g0000", names.flatMap((name) => ["--evidence", `../${name}.md`]));
  await box.ok("report");
  const page = box.read(PAGE);
  assert.match(page, /The graph is left out, as 2001 goals/);
  assert.match(page, />d{8192}<.{0,40}1808 more bytes left out.{0,60}evidence\/d.md/);
  assert.match(page, /Left out for room.{0,60}evidence\/a.md/);
});

sandboxTest(
  "in Chromium, the page leads from the graph to a goal's proofs, failures and history",
  async (box) => {
    const id = await showcase(box);
    await box.ok("report");
    await withBrowser(async (open) => {
      const page = await open(box.path(PAGE));
      const fills = await page.locator("#graph .box rect").evaluateAll((all) =>
        all.map((it) => getComputedStyle(it).fill)
      );
      assert.deepEqual([fills.length, new Set(fills).size], [7, 5]);
      await page.click(`#graph [data-id="${id}"]`);
      const view = page.locator(".view:visible");
      const panel = (title) => view.locator(".panel", { has: page.locator("h2", { hasText: title }) });
      assert.deepEqual(await panel("Ledger").locator(".badge").allInnerTexts(), [
        "proven",
        "proven",
        "failed",
      ]);
      assert.match(await panel("Ledger").innerText(), /row 14: expected 6 fields/);
      assert.match(await panel("Dropped").innerText(), /out of scope[^]*Excel 97/);
      assert.match(await panel("Criteria").innerText(), /fail \(executed\)/);
      assert.match(
        await panel("Timeline").innerText(),
        /splits on line ends[^]*2 of 3 checks[^]*0 of 3 checks/,
      );
      await view.getByText("seen failing").first().click();
      await view.getByText("importer: not found").first().waitFor();
      await view.getByText("All goals").click();
      assert.equal(await view.getAttribute("id"), "goals");

      const ground = (it) => it.evaluate(() => getComputedStyle(document.body).backgroundColor);
      const phone = await open(box.path(PAGE), { ...PHONE, colorScheme: "dark" });
      assert.deepEqual([await ground(page), await ground(phone)], ["rgb(245, 246, 248)", "rgb(14, 17, 22)"]);
      assert.ok(await fitsTheScreen(phone));

      const plain = await open(box.path(PAGE), { javaScriptEnabled: false });
      await plain.click(`.goals [data-id="email"] a`);
      assert.match(await plain.locator(".view:visible").innerText(), /sending domain is not verified/);
    });
  },
  { ignore },
);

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
  await box.run(["verify", goalID]);
  await box.versioned("checkpoint", goalID, "--evidence ../proof.html");
  await box.ok(["pause", goalID, "--reason", nasty("blocker")]);
  await box.ok("report");
  await box.ok("report end --output ../end.html");

  await withBrowser(async (open) => {
    const page = await open(box.path(PAGE), PHONE);
    assert.deepEqual([await page.locator("script").count(), await page.locator("img").count()], [1, 0]);
    assert.match(await page.locator("main").innerText(), /Dependency cycle: 1.5, a--b/);
    assert.ok(await fitsTheScreen(page));
    for (const { id, title } of AWKWARD) {
      await page.click(`.goals [data-id="${id}"] a`);
      assert.equal(await page.locator(".view:visible h1 .text").textContent(), title);
      assert.ok(await fitsTheScreen(page), id);
      await page.goBack();
    }
    await page.click(`.goals [data-id="${goalID}"] a`);
    const text = await page.locator(".view:visible").textContent();
    for (
      const label of "objective criterion item dropped reason note next output evidence blocker".split(" ")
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
    const shown = () =>
      page.locator(".goals li:not([hidden])").evaluateAll((all) => all.map((it) => it.dataset.id));
    assert.equal(await page.locator("#graph .box").count(), 1000);
    await page.click("button[value=paused]");
    assert.deepEqual(await shown(), ["g0500"]);
    assert.equal(await page.locator("#graph .box:not(.faded)").count(), 1);
    await page.click("button[value=paused]");

    const width = async () => (await page.locator("#graph > svg").boundingBox()).width;
    const fitted = await width();
    await page.click("[aria-label='Zoom in']");
    assert.ok(await width() > 1.4 * fitted);
    await page.hover("#graph [data-id=g0777]");
    assert.equal(await page.locator("#graph .lit").count(), 2);

    await page.fill("input", "GOAL g0777");
    assert.deepEqual(await shown(), ["g0777"]);
    await page.click(".goals li:not([hidden]) a");
    assert.equal(await page.locator("article:target .box").count(), 3);
  });
}, { ignore });

sandboxTest("in Chromium, a report on no goals says so", async (box) => {
  await box.ok("report");
  await withBrowser(async (open) =>
    assert.match(await (await open(box.path(PAGE))).innerText("main"), /No goals yet/)
  );
}, { ignore });
