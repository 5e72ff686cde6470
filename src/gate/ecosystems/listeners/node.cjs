// Node loads this file before every program of a check. It writes what a test runner runs to goal's journal, and
// prints nothing. Runners are heard through their own events, whichever reporter they were given.
"use strict";
const { EventEmitter } = require("events");
const Module = require("module");
// Taken now, since tests may replace them.
const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require("fs");
const { basename, dirname, join, resolve } = require("path");
const { stringify } = JSON;

const ENDED_EARLY = "The process ended early";
let journal;
let serial = 0;
let isClaimed = false;

/** A version of a runner that we do not understand costs the names, and must not fail the check. */
const quietly = (action) => (...args) => {
  try {
    action(...args);
  } catch { /* Nothing is heard. */ }
};
const atExit = (action) => process.on("exit", quietly(action));

/** A later entry with the same key replaces this one. */
const write = quietly((key, entry) => {
  journal = journal || openSync(join(__dirname, "journal"), "a");
  writeSync(journal, `${stringify({ key: `${process.pid} ${key}`, ...entry })}\n`);
});

/** Only the outermost runner is heard. One that a test starts is part of that test. */
function claim() {
  process.env.GOAL_LISTENING = __dirname;
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(
    `--require ${stringify(__filename)}`,
    "",
  ).trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  isClaimed = true;
}

const messageOf = (error) => error ? String(error.message || error).slice(0, 2000) : undefined;
const nameOf = (titles) => titles.filter(Boolean).join(" > ");

/** node:test runs each file in a process of its own, which is where it is heard. */
const nodeTest = {
  isChild: false,
  file: process.argv[1],
  hasStream: false,
  reported: 0,
  pending: 0,

  watchProcess() {
    const { file } = this;
    let [isNatural, crash] = [false, undefined];
    claim();
    write("file", { status: "unloaded", file, message: ENDED_EARLY });
    process.on("beforeExit", () => isNatural = true);
    process.on("uncaughtExceptionMonitor", (error) => crash = crash || messageOf(error));
    atExit((code) => {
      const source = this.hasStream || !existsSync(file) ? "node:test" : readFileSync(file, "utf8");
      if (!source.includes("node:test") && /assert|expect|should|throw|exit/.test(source)) {
        // A plain script is one test.
        write("file", { name: basename(file), file, status: code ? "fail" : "pass", message: crash });
      } else if (isNatural || (this.reported > 0 && this.pending === 0)) {
        write("file", crash && code && !this.hasFailed ? { status: "unloaded", file, message: crash } : {});
      } else write("file", { status: "unloaded", file, message: crash || ENDED_EARLY });
    });
  },

  listen(stream) {
    const titles = [];
    let isParent;
    const ended = (outcome) => ({ name, nesting, skip, todo, details = {} }) => {
      if (isParent) return;
      const { error } = details;
      const { file } = this;
      const message = messageOf(error && (error.cause || error));
      this.reported++;
      this.pending--;
      this.hasFailed = this.hasFailed || outcome === "fail";
      if (details.type !== "suite") {
        const status = skip || todo ? "skip" : outcome;
        write(++serial, { name: nameOf([...titles.slice(0, nesting), name]), file, status, message });
      } else if (error && error.failureType === "testCodeFailure") {
        write(++serial, { status: "unloaded", file, message });
      }
    };
    stream.on("test:enqueue", ({ name }) => {
      // A parent's tests are files, and it repeats what its children report.
      if (isParent === undefined) {
        isParent = !this.isChild && /\.[cm]?[jt]sx?$/.test(name)
          && existsSync(resolve(name));
        if (!isParent && !isClaimed) this.watchProcess();
      }
      this.pending++;
    });
    stream.on("test:start", ({ name, nesting }) => titles[nesting] = name);
    stream.on("test:pass", ended("pass")).on("test:fail", ended("fail"));
    this.hasStream = true;
  },
};

/** Mocha's root suite tells which file is being loaded, in case Mocha gets no further. */
function watchMochaLoad(suite) {
  suite.on("pre-require", (_, file) => file && write("run", { status: "unloaded", file }));
}

function listenToMocha(runner) {
  const keys = new Map();
  const keyOf = (test) => keys.get(test) || keys.set(test, ++serial).get(test);
  const ended = (status) => (test, error) => {
    const file = test.file || (test.parent && test.parent.file);
    const message = messageOf(error);
    if (test.type === "hook" || /^Uncaught error outside/.test(test.title)) {
      write(++serial, { status: "unloaded", file, message });
    } else write(keyOf(test), { name: nameOf(test.titlePath()), file, status, message });
  };
  claim();
  write("run", { status: "unloaded", message: ENDED_EARLY });
  runner.on("pass", ended("pass")).on("fail", ended("fail")).on("pending", ended("skip"));
  runner.on("end", () => write("run", {}));
}

/** A test of tape, whose assertions are points in its TAP. */
function listenToTape(test) {
  const frames = new Error().stack.match(/(?<=\(|at |file:\/\/)\/[^\n]*?(?=:\d+:\d+)/g) || [];
  const key = ++serial;
  const parent = tapeParents.get(test);
  const entry = {
    name: nameOf([parent && parent.name, test.name]),
    file: parent
      ? parent.file
      : frames.find((file) => file !== __filename && !file.includes("/node_modules/")),
    status: test._skip || test._todo ? "skip" : "pass",
  };
  claim();
  test.once("prerun", () => write(key, { ...entry, status: "fail", message: ENDED_EARLY }));
  test.prependListener("test", (child) => tapeParents.set(child, entry));
  test.on("result", (result) => {
    if (typeof result === "string" || result.ok || result.todo || entry.status !== "pass") return;
    const { inspect } = require("util");
    const values = "expected" in result
      ? `: expected ${inspect(result.expected)}, got ${inspect(result.actual)}`
      : "";
    write(key, Object.assign(entry, { status: "fail", message: messageOf(result.name + values) }));
  });
  test.on("end", () => write(key, entry));
}
const tapeParents = new WeakMap();

/** Jest adds each file's results to one object, which is read when Jest ends. */
function listenToJest() {
  const core = Object.keys(require.cache).find((path) => /@jest\/core\/build\//.test(path));
  if (!core || isClaimed) return;
  const path = require.resolve("@jest/test-result", { paths: [core] });
  const original = require(path);
  let run;
  const makeEmptyAggregatedTestResult = () => run = original.makeEmptyAggregatedTestResult();
  require.cache[path].exports = { ...original, makeEmptyAggregatedTestResult };
  claim();
  atExit(() => {
    if (!run) return;
    write(
      "run",
      run.testResults.length < run.numTotalTestSuites ? { status: "unloaded", message: ENDED_EARLY } : {},
    );
    for (const { testFilePath: file, testExecError, testResults } of run.testResults) {
      if (testExecError) write(++serial, { status: "unloaded", file, message: messageOf(testExecError) });
      for (const { ancestorTitles, title, status: word, failing, failureMessages } of testResults) {
        const status = word === "failed" ? "fail" : word === "passed" && !failing ? "pass" : "skip";
        const message = messageOf((failureMessages[0] || "").split(/\n +at /)[0]);
        write(++serial, { name: nameOf([...ancestorTitles, title]), file, status, message });
      }
    }
  });
}

function writeVitestTask(task, file, titles) {
  const { state, errors = [] } = task.result || {};
  const message = messageOf(errors[0]);
  if (task.tasks) {
    if (message) write(++serial, { status: "unloaded", file, message });
    for (const child of task.tasks) writeVitestTask(child, file, [...titles, child.name]);
  } else if (state === "run" || (!state && task.mode === "run")) {
    write(file, { status: "unloaded", file, message: ENDED_EARLY });
  } else {
    const status = state === "fail" ? "fail" : state === "pass" && !task.fails ? "pass" : "skip";
    write(++serial, { name: nameOf(titles), file, status, message });
  }
}

/** Vitest hands its state to each reporter, and it is read when Vitest ends. Vitest 4 moved the reporters. */
async function listenToVitest(folder) {
  const load = (file) => import(require("url").pathToFileURL(join(folder, "dist", file)));
  const reporters = (await load("node.js")).ReportersMap || (await load("reporters.js")).ReportersMap;
  let state;
  for (const { prototype } of Object.values(reporters)) {
    const { onInit } = prototype;
    prototype.onInit = function(vitest) {
      state = vitest.state;
      return onInit && onInit.call(this, vitest);
    };
  }
  claim();
  atExit(() => {
    if (state) write("run", {});
    for (const file of state ? state.getFiles() : []) writeVitestTask(file, file.filepath, []);
  });
}

/** Most runners make an emitter of a known class. */
function listenerFor(emitter) {
  const kind = emitter.constructor && emitter.constructor.name;
  if (kind === "TestsStream") return (stream) => nodeTest.listen(stream);
  if (kind === "HasteMap") return listenToJest;
  if (kind === "Suite" && emitter.addTest && emitter.beforeAll) return watchMochaLoad;
  if (/Runner$/.test(kind) && emitter.runSuite && emitter.hookUp) return listenToMocha;
  if (kind === "Test" && emitter.deepLooseEqual && emitter._end) return listenToTape;
}

function watchEmitters() {
  const { init, prototype: { on } } = EventEmitter;
  const seen = new WeakSet();
  function notice(emitter) {
    const listen = listenerFor(emitter);
    if (!listen || seen.has(emitter)) return;
    seen.add(emitter);
    quietly(listen)(emitter);
  }
  EventEmitter.init = function(options) {
    init.call(this, options);
    notice(this);
  };
  // tape and older versions of Mocha do not call the emitter's constructor.
  EventEmitter.prototype.on = EventEmitter.prototype.addListener = function addListener(type, listener) {
    notice(this);
    return on.call(this, type, listener);
  };
}

// Deno and Bun obey NODE_OPTIONS too, but are heard in other ways. Deno may not even let us read a variable.
if (!process.versions.deno && !process.versions.bun && process.env.GOAL_LISTENING !== __dirname) {
  const program = process.argv[1] || "";
  nodeTest.isChild = !!process.env.NODE_TEST_CONTEXT;
  if (nodeTest.isChild && require("worker_threads").isMainThread) nodeTest.watchProcess();
  if (/\/vitest(?:\.mjs)?$/.test(program) && existsSync(program)) {
    const { runMain } = Module;
    const start = (main) => () => runMain(main);
    Module.runMain = (main) => listenToVitest(dirname(realpathSync(program))).then(start(main), start(main));
  }
  watchEmitters();
}
