// What a run in the lab sees, and what it leaves alone, in a mounted view and in a copy.
import assert from "node:assert/strict";
import { withLab } from "../../src/gate/lab/lab.ts";
import { callCommand } from "../support/in-process.ts";
import { sandboxTest, until } from "../support/sandbox.ts";

const bytes = (text) => new TextEncoder().encode(text);

/** Gives `action` a function that runs a script in one lab, and gives what it printed. */
function inLab(box, { copies, looksLast, ...options }, action) {
  const settings = { env: box.env, timeoutSeconds: 60, signal: new AbortController().signal, say() {} };
  return withLab({ root: box.root, ...options }, (lab) => {
    lab.mayMount = !copies;
    lab.isUnconfirmed = !!looksLast;
    return action(async (script, scenario = {}) => {
      const { result, output } = await lab.run(script, scenario, settings);
      assert.equal(result, "pass", `${script}\n${output}`);
      return output;
    });
  });
}

const head = async (box, cwd) => (await box.sh("git rev-parse HEAD", { cwd })).trim();

for (const [view, copies] of [["the system's view", false], ["a copy", true]]) {
  sandboxTest(
    `a run in ${view} has all that is ignored, and leaves nothing to the project or the next run`,
    async (box) => {
      await box.sh(String.raw`
      printf 'build\n.env\n*.db\n' > .gitignore; mkdir -p build/data src; echo 1 > src/a; echo data > build/data/set
      echo "DB=$PWD/dev.db" > .env; echo alice > dev.db; ln -s "$PWD/dev.db" build/link; echo near > ../beside
      touch "$(printf 'caf\351')" 2>/dev/null || touch caf; git add -A; git commit -qm start`);
      const look =
        "cat src/a build/data/set dev.db ../beside; ls . build src | wc -l; git tag; git status -s";
      const before = await box.sh(look);
      await inLab(box, { copies }, async (run) => {
        assert.equal(await run(look), before);
        const spoil = `. ./.env; echo bob >> "$DB"; echo eve >> build/link; echo joe >> ${box.root}/dev.db
        rm -r build/data caf*; mkdir build/new; touch build/new/x src/b; echo 2 > src/a; git tag x; cat dev.db`;
        assert.equal(await run(spoil), "alice\nbob\neve\njoe\n");
        assert.equal(await run(look), before);
      });
      assert.equal(await box.sh(look), before);
    },
  );

  sandboxTest(`${view} holds a commit as git would check it out, in a linked worktree too`, async (box) => {
    await box.sh(String.raw`
      git init -q ../lib; echo old > ../lib/l; git -C ../lib add l; git -C ../lib commit -qm l
      git config filter.c.clean 'tr a-z n-za-m'; git config filter.c.smudge 'tr a-z n-za-m'
      printf '*.tpl text eol=crlf\nkey filter=c\n' > .gitattributes; printf 'a\r\n' > a.tpl; echo plain > key
      mkdir was; echo folder > was/f; echo 'echo ran' > tool; chmod +x tool; git add -A; git commit -qm first
      git worktree add -q ../side; cd ../side
      git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm lib`);
    const [root, commit] = [box.path("../side"), await head(box, "../side")];
    await box.sh(
      `echo new > lib/l; git -C lib commit -qam new; echo b > a.tpl; echo other > key; rm -r was tool
      mkdir ../outside new; echo kept > ../outside/f; ln -s ../outside was; touch new/file; git add -A; git commit -qm next`,
      { cwd: "../side" },
    );
    const tip = await head(box, "../side");
    await inLab(box, { root, commit, copies }, async (run) => {
      const seen = await run(
        "test ! -e new; cat a.tpl key lib/l was/f | tr '\\r' R; ./tool; git rev-parse HEAD",
      );
      assert.equal(seen, `aR\nplain\nold\nfolder\nran\n${commit}\n`);
      const overlay = new Map([["tool", bytes("echo changed")], ["key", undefined]]);
      assert.equal(await run("test ! -e key; git branch made; ./tool", { overlay }), "changed\n");
    });
    assert.equal(
      await box.sh("cat ../outside/f; git branch --list made; git -C ../side status -s"),
      "kept\n",
    );
    assert.equal(await head(box, "../side"), tip);
  });

  sandboxTest(`in ${view}, a build is fresh for the files of each run`, async (box) => {
    box.write("source", "today\n");
    box.write(".gitignore", "built\n");
    const build = "test built -nt source || cp source built; echo >> ../builds";
    await box.sh(`touch ../builds; touch -t 202001010000 source; ${build}`);
    await inLab(box, { copies }, async (run) => {
      const overlay = new Map([["source", bytes("other\n")]]);
      await run(build, { overlay });
      assert.equal(await run("cat built", { overlay, after: [build] }), "other\n");
      assert.equal(await run("cat built", { after: [build] }), "today\n");
    });
    assert.equal(box.read("../builds").length, 3);
  });
}

sandboxTest("a run that needs a server outside the mount, or renames a folder, gets a copy", async (box) => {
  box.write("dir/a", "today\n");
  box.write("../bin/docker", "#!/bin/sh\npwd\n");
  await box.sh("chmod +x ../bin/docker");
  await inLab(box, {}, (run) => run(`perl -e 'rename "dir", "moved" or die $!'; cat moved/a`));
  box.env.PATH = `${box.base}/bin:${box.env.PATH}`;
  await box.init("g", { checks: ["docker run >> ../places; test -f done"] });
  await box.sh("touch done ../places; goal finish");
  const [real, other] = box.read("../places").split("\n");
  assert.deepEqual([real, other !== real && other.endsWith("/work")], [box.root, true]);
});

for (const looksLast of [false, true]) {
  sandboxTest(
    `${
      looksLast ? "all runs are" : "a run is"
    } repeated if the project is edited meanwhile, or refused if that cannot help`,
    async (box) => {
      box.write("a", "committed\n");
      await box.commit();
      const script = "touch ../began; until test -f ../edited; do sleep 0.02; done; cat a";
      async function edit() {
        await until(() => box.exists("../began"));
        await box.sh("echo more >> a; touch ../edited");
      }
      const [seen] = await Promise.all([inLab(box, { looksLast }, (run) => run(script)), edit()]);
      assert.equal(seen, "committed\n");
      await box.sh("rm ../began ../edited");
      await assert.rejects(Promise.all([inLab(box, { looksLast }, (run) => run(script)), edit()]), {
        code: "tree-unstable",
      });
    },
  );
}

sandboxTest(
  "a large file that is not committed comes back, and neither its copy nor a killed lab stays",
  async (box) => {
    box.env.TMPDIR = box.path("../tmp");
    box.write("../tmp/goal-lab-left/layers/0/upper/file", "");
    await box.sh("head -c 5000000 /dev/urandom > dump; cksum < dump > ../sum");
    await box.init("g", { checks: ["test ! -f dump || { cksum < dump >> ../sum; false; }"] });
    await box.sh("rm dump; goal finish");
    const [before, inTheLab] = box.read("../sum").split("\n");
    assert.equal(inTheLab, before);
    assert.equal(await box.sh("ls ../tmp; ls .git/goal/snapshots"), "");
  },
);

sandboxTest("a check that is run from a git hook does not reach the hook's repository", async (box) => {
  await box.commit();
  await box.init("g", { checks: ["git init -q --bare ../fixture.git; git -C ../fixture.git config a.b c"] });
  await box.ok("verify", { env: { GIT_DIR: box.path(".git"), GIT_INDEX_FILE: box.path(".git/index") } });
  assert.equal(await box.sh("git config core.bare; git config a.b || true"), "false\n");
});

sandboxTest("the fingerprint sees an edit of the same size whose time was put back", async (box) => {
  const edit = (text) => `echo ${text} > a; touch -t 202001010000 a`;
  await box.sh(`${edit(1)}; git add a; ${edit(2)}; git commit -qm first`);
  const { fingerprint } = await box.ok("fingerprint");
  await box.sh("touch a");
  assert.equal((await box.ok("fingerprint")).fingerprint, fingerprint);
});

sandboxTest("a day after a goal is closed, only the copies that open goals need are left", async (box) => {
  for (const id of ["closed", "open"]) {
    box.write("draft", id);
    await box.init(id, { checks: [`grep -q ${id} done`] });
  }
  await box.sh("echo closed now > done; goal finish closed; touch -t 202001010000 .git/goal/snapshots/*");
  const nextWeek = { now: () => new Date(Date.now() + 7 * 24 * 3600_000).toISOString() };
  await callCommand(box, "init", { title: "Next", item: ["i"], verify: ["false"] }, nextWeek);
  const kept = await box.sh("for copy in .git/goal/snapshots/*; do gzip -dc < $copy; echo; done | sort");
  assert.equal(kept, "\nclosed now\nopen\n");
});
