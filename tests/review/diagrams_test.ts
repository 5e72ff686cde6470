import assert from "node:assert/strict";
import { join } from "node:path";
import { hasProgram, PROJECT, sandboxTest } from "../support/sandbox.ts";
import { AWKWARD, AWKWARD_TITLES, numbered, writeBacklog } from "./backlogs.ts";
import { ignore, withBrowser } from "./browser.ts";

const ARROWS = AWKWARD.length + 3;

sandboxTest("every format shows each goal's state, and arrows that follow the work", async (box) => {
  await writeBacklog(box, [
    { id: "a" },
    { id: "b", needs: ["a"] },
    { id: "c", parent: "b" },
    { id: "d", needs: ["gone"], replaces: ["e"] },
    { id: "e" },
    { id: "f", needs: ["e"] },
  ]);
  await box.ok("pause c --reason later");
  await box.ok("abandon e --reason no");
  const states = {
    a: "ready",
    b: "waiting",
    c: "paused",
    d: "unknown",
    e: "abandoned",
    f: "blocked",
    gone: "missing",
  };
  const [mermaid, dot, svg] = await Promise.all(
    ["mermaid", "dot", "svg"].map((it) => box.ok(`graph --format ${it}`)),
  );
  for (const [id, state] of Object.entries(states)) {
    assert.ok(mermaid.includes(`<br>${id} · ${state}"):::${state}`), id);
    assert.ok(dot.includes(`\\n${id} · ${state}"`), id);
    assert.ok(svg.includes(`class="box ${state}" data-id="${id}"`), id);
  }
  assert.deepEqual(dot.match(/"\w+" -> .*/g), [
    `"c" -> "b" [style=dashed, label="part of"];`,
    `"a" -> "b";`,
    `"gone" -> "d";`,
    `"e" -> "f";`,
    `"e" -> "d" [style=dashed, label="replaced by"];`,
  ]);
  assert.equal((await box.ok("graph --format svg --json")).nodes[2].execution, "paused");
  await box.refused("graph --format png", "usage", /--format/);
});

sandboxTest("an empty backlog gives empty diagrams", async (box) => {
  assert.equal(await box.ok("graph --format mermaid"), "flowchart LR\n");
  assert.match(await box.ok("graph --format dot"), /^digraph goals \{[^>]*\}\n$/);
  assert.match(await box.ok("graph --format svg"), /^<svg .*width="16".*<\/svg>\n$/);
});

sandboxTest("svg draws the longest chain that it allows, and refuses one goal more", async (box) => {
  await writeBacklog(box, numbered(2001, (n) => [0, n - 1]));
  const { code, stdout, stderr } = await box.run("graph --format svg");
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /2001 goals: the limit is 2000[^]*--format dot/);

  box.remove("goals/g2000");
  const svg = await box.ok("graph --format svg");
  assert.equal(
    new Set(svg.match(/class="box [^>]*>/g).map((it) => it.match(/translate\(.*?\)/)[0])).size,
    2000,
  );
  assert.equal(svg.match(/class="arrow"/g).length, 2 * 1999 - 1);
});

sandboxTest("Graphviz draws awkward titles as they are", async (box) => {
  await writeBacklog(box, AWKWARD);
  const { objects, edges } = JSON.parse(await box.sh("goal graph --format dot | dot -Tjson 2>&1"));
  const drawn = new Map(objects.map((it) => [it.name, it._ldraw_.find(({ op }) => op === "T").text]));
  for (const { id, title } of AWKWARD) assert.equal(drawn.get(id), title);
  assert.equal(edges.length, ARROWS);
}, { ignore: !hasProgram("dot") });

sandboxTest("Mermaid parses awkward titles and draws them as they are", async (box) => {
  await writeBacklog(box, AWKWARD);
  const source = await box.ok("graph --format mermaid");
  box.write("blank.html", "<!doctype html><meta charset=utf-8><body>");
  await withBrowser(async (open) => {
    const page = await open(box.path("blank.html"));
    await page.addScriptTag({ path: join(PROJECT, "node_modules/@mermaid-js/tiny/dist/mermaid.tiny.js") });
    await page.evaluate(async (source) => {
      await mermaid.parse(source);
      document.body.innerHTML = (await mermaid.render("diagram", source)).svg;
    }, source);
    const labels = await page.locator(".node .nodeLabel").allTextContents();
    assert.deepEqual(
      labels.map((it) => it.replaceAll("\u2060", "")).sort(),
      [...AWKWARD.map(({ id, title }) => `${title}${id} · unknown`), "No readable recordgone · missing"]
        .sort(),
    );
    assert.equal(await page.locator(".flowchart-link").count(), ARROWS);
  });
}, { ignore });

sandboxTest(
  "in Chromium, the svg is well-formed, keeps titles as text, and no two goals overlap",
  async (box) => {
    await writeBacklog(box, [
      ...AWKWARD,
      { id: "odd", title: "a\x01\uffff\nb" },
      ...numbered(30, (n) => [n >> 1, n >> 2]),
    ]);
    box.write("goals.svg", await box.ok("graph --format svg"));
    await withBrowser(async (open) => {
      const page = await open(box.path("goals.svg"));
      assert.equal(await page.locator("parsererror, script, img").count(), 0);
      const titles = await page.locator(".box > title").allTextContents();
      for (const title of [...AWKWARD_TITLES, "a␁� b"]) {
        assert.ok(titles.some((it) => it.startsWith(`${title} (`)), title);
      }
      const rects = await page.locator(".box > rect").evaluateAll((all) =>
        all.map((it) => it.getBoundingClientRect().toJSON())
      );
      assert.equal(rects.length, 42);
      for (const a of rects) {
        const hits = rects.filter((b) =>
          a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
        );
        assert.equal(hits.length, 1);
      }
    });
  },
  { ignore },
);
