// Node loads this file before every program of a check. It writes what a test runner runs to goal's journal, and
// prints nothing. Runners are heard through their own events, whichever reporter they were given.
"use strict";
const { EventEmitter } = require("events");
// Taken now, since tests may replace them.
const { existsSync, openSync, readFileSync, writeSync } = require("fs");
const { basename, join, resolve } = require("path");
const { stringify } = JSON;

const ENDED_EARLY = "The process ended early";
let journal;
let serial = 0;
let isClaimed = false;

/** A later entry with the same key replaces this one. */
function write(key, entry) {
  try {
    journal = journal || openSync(join(__dirname, "journal"), "a");
    writeSync(journal, `${stringify({ key: `${process.pid} ${key}`, ...entry })}\n`);
  } catch { /* The check must not notice. */ }
}

/** Only the outermost runner is heard. One that a test starts is part of that test. */
function claim() {
  process.env.GOAL_LISTENING = __dirname;
  isClaimed = true;
}

const messageOf = (error) => error ? String(error.message || error).slice(0, 2000) : undefined;
const nameOf = (titles) => titles.filter(Boolean).join(" > ");

/** node:test runs each file in a process of its own, which is where it is heard. */
const nodeTest = {
  isChild: !!process.env.NODE_TEST_CONTEXT,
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
    process.on("exit", (code) => {
      const source = this.hasStream || !existsSync(file) ? "node:test" : readFileSync(file, "utf8");
      if (!source.includes("node:test") && /assert|throw|exit/.test(source)) {
        // A plain script is one test.
        write("file", { name: basename(file), file, status: code ? "fail" : "pass", message: crash });
      } else if (isNatural || (this.reported > 0 && this.pending === 0)) {
        write("file", crash && code && !this.hasFailed ? { status: "unloaded", file, message: crash } : {});
      } else write("file", { status: "unloaded", file, message: crash || ENDED_EARLY });
    });
  },

  listen(stream) {
    const titles = [];
    const isOneProcess = process.execArgv.includes("--test") && !this.isChild;
    let isParent;
    const ended = (outcome) => ({ name, nesting, file, skip, todo, details = {} }) => {
      if (isParent) return;
      const { error } = details;
      const where = isOneProcess ? file : this.file;
      const message = messageOf(error && (error.cause || error));
      this.reported++;
      this.pending--;
      this.hasFailed = this.hasFailed || outcome === "fail";
      if (details.type !== "suite") {
        const status = skip || todo ? "skip" : outcome;
        write(++serial, { name: nameOf([...titles.slice(0, nesting), name]), file: where, status, message });
      } else if (error && error.failureType === "testCodeFailure") {
        write(++serial, { status: "unloaded", file: where, message });
      }
    };
    stream.on("test:enqueue", ({ name }) => {
      // A parent's tests are files, and it repeats what its children report.
      if (isParent === undefined) {
        isParent = !this.isChild && /\.[cm]?[jt]sx?$/.test(name) && existsSync(resolve(name));
        if (!isParent && !isClaimed) this.watchProcess();
      }
      this.pending++;
    });
    stream.on("test:start", ({ name, nesting }) => titles[nesting] = name);
    stream.on("test:pass", ended("pass")).on("test:fail", ended("fail"));
    this.hasStream = true;
  },
};

function listenToMocha(runner) {
  const keys = new Map();
  const keyOf = (test) => keys.get(test) || keys.set(test, ++serial).get(test);
  const ended = (status) => (test, error) => {
    const file = test.file || (test.parent && test.parent.file);
    const message = messageOf(error);
    if (test.type === "hook" || !test.parent) write(++serial, { status: "unloaded", file, message });
    else write(keyOf(test), { name: nameOf(test.titlePath()), file, status, message });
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

/** Each runner makes an emitter of a known class, and is heard from when it first gets a listener. */
function watchEmitters() {
  const { on } = EventEmitter.prototype;
  const seen = new WeakSet();
  function listenerFor(emitter) {
    const kind = emitter.constructor && emitter.constructor.name;
    if (kind === "TestsStream") return (stream) => nodeTest.listen(stream);
    if (/Runner$/.test(kind) && emitter.runSuite && emitter.hookUp) return listenToMocha;
    if (kind === "Test" && emitter.deepLooseEqual && emitter._end) return listenToTape;
  }
  EventEmitter.prototype.on = EventEmitter.prototype.addListener = function addListener(type, listener) {
    const listen = listenerFor(this);
    if (listen && !seen.has(this)) {
      seen.add(this);
      listen(this);
    }
    return on.call(this, type, listener);
  };
}

// Deno and Bun obey NODE_OPTIONS too, but are heard in other ways.
if (!process.versions.deno && !process.versions.bun && process.env.GOAL_LISTENING !== __dirname) {
  if (nodeTest.isChild && require("worker_threads").isMainThread) nodeTest.watchProcess();
  watchEmitters();
}
