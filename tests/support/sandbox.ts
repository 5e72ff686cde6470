// A scratch workspace, and `dist/goal` run inside it as a user would run it.
import { Ajv } from "ajv";
import { load } from "js-yaml";
import assert from "node:assert/strict";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { schemas } from "../../gen/schemas.ts";
import { splitName } from "../../src/cli/command-line.ts";
import { COMMANDS, loadCommand } from "../../src/cli/commands/table.ts";

export const PROJECT = join(import.meta.dirname, "../..");
/** Set GOAL_UNDER_TEST to try another build, such as the single executable. */
export const GOAL = Deno.env.get("GOAL_UNDER_TEST") ?? join(PROJECT, "dist/goal");

const ajv = new Ajv({ strictTypes: false });
const text = (bytes) => new TextDecoder().decode(bytes);

export function assertMatches(schemaNames, value) {
  const matches = schemaNames.some((name) => ajv.validate(schemas[name], value));
  assert.ok(matches, `not a valid ${schemaNames.join(" or ")}: ${ajv.errorsText()}`);
}

/** Splits a command line on spaces. Use an array for arguments that hold any. */
const words = (args) => typeof args === "string" ? args.split(" ").filter(Boolean) : args;

export class Sandbox {
  base = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "goal-test-" }));
  root = join(this.base, "work");
  env = {
    PATH: Deno.env.get("PATH"),
    HOME: join(this.base, "home"),
    // One compile cache for all tests, which would otherwise each fill their own.
    XDG_CACHE_HOME: join(PROJECT, "dist/test-cache"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_AUTHOR_NAME: "test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "test",
    GIT_COMMITTER_EMAIL: "test@example.com",
  };

  constructor() {
    fs.mkdirSync(this.root);
    fs.mkdirSync(this.env.HOME);
  }

  path = (name = ".") => join(this.root, name);
  exists = (name) => fs.existsSync(this.path(name));
  read = (name) => fs.readFileSync(this.path(name), "utf8");
  yaml = (name) => load(this.read(name));
  remove = (name) => fs.rmSync(this.path(name), { recursive: true });

  write(name, content) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  /** Replaces text in a file, and fails if it was not there. */
  edit(name, from, to) {
    const before = this.read(name);
    assert.notEqual(before.replace(from, to), before, `${name} does not hold ${from}`);
    this.write(name, before.replace(from, to));
  }

  /** Every file's text under a folder, by relative path. */
  snapshot(folder = ".") {
    const names = fs.readdirSync(this.path(folder), { recursive: true }).sort()
      .filter((name) => !/(^|\/)\.git\//.test(name) && fs.lstatSync(this.path(join(folder, name))).isFile());
    return Object.fromEntries(names.map((name) => [name, this.read(join(folder, name))]));
  }

  /** Starts a program. Await `done` for `{code, stdout, stderr}`. */
  start(program, args, { cwd, env, stdin } = {}) {
    const child = new Deno.Command(program, {
      args,
      cwd: this.path(cwd),
      clearEnv: true,
      env: { ...this.env, ...env },
      stdin: stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const fed = stdin !== undefined && new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    const done = Promise.all([child.output(), fed])
      .then(([{ code, stdout, stderr }]) => ({ code, stdout: text(stdout), stderr: text(stderr) }));
    return { child, done };
  }

  /** Runs a shell script, with `goal` on the PATH, and gives its output. It must succeed. */
  async sh(script, options = {}) {
    const env = { PATH: `${dirname(GOAL)}:${this.env.PATH}`, ...options.env };
    const { code, stdout, stderr } = await this.start("sh", ["-ec", script], { ...options, env }).done;
    assert.equal(code, 0, `${script}\n${stdout}${stderr}`);
    return stdout;
  }

  commit = () => this.sh("git add -A && git commit -q --allow-empty -m step");

  /** Runs `goal`. Whatever JSON it prints is held to the command's schema, and given as `json`. */
  async run(args, options) {
    const result = await this.start(GOAL, words(args), options).done;
    const { name } = splitName(words(args));
    const { outputs = [] } = COMMANDS.has(name) ? await loadCommand(name) : {};
    if (outputs.length === 0 || !result.stdout.startsWith("{")) return result;
    const json = JSON.parse(result.stdout);
    if (!json.$schema) assertMatches(outputs, json);
    return { ...result, json };
  }

  /** Runs `goal`, which must succeed, and gives its JSON, or its text if it printed none. */
  async ok(args, options) {
    const { code, stdout, stderr, json } = await this.run(args, options);
    assert.equal(code, 0, `goal ${words(args).join(" ")}\n${stderr}`);
    return json ?? stdout;
  }

  /** Runs `goal`, which must fail with `code`, and gives `{code, message, hint}`. */
  async refused(args, code, pattern = /./, options = {}) {
    const result = await this.run(["--json", ...words(args)], options);
    assert.equal(result.code, 1, `goal ${words(args).join(" ")} was not refused:\n${result.stdout}`);
    const failure = JSON.parse(result.stderr);
    assertMatches(["outputs/failure"], failure);
    assert.equal(failure.code, code, failure.message);
    assert.match(failure.message, pattern);
    assert.ok(
      failure.hint && !result.stderr.includes(this.base) && !failure.hint.includes("<goal>"),
      result.stderr,
    );
    return failure;
  }

  /** Creates a project goal in `goals/<id>`. Each of `checks` becomes an item. */
  init(id, { checks = [], flags = [] } = {}) {
    const items = checks.flatMap((verify) => ["--item", `\`${verify}\` passes`, "--verify", verify]);
    return this.ok([
      "init",
      "--scope",
      "project",
      "--goal-id",
      id,
      "--title",
      `Goal ${id}`,
      ...items,
      ...flags,
    ]);
  }

  /** Runs a write that needs the present resource version. */
  async versioned(command, id, args = [], options = {}) {
    const { goal } = await this.ok(["show", id]);
    return this.ok([
      command,
      id,
      "--expected-resource-version",
      goal.metadata.resourceVersion,
      ...words(args),
    ], options);
  }
}

/** A test that gets a fresh git repository, or with `git: false` a plain folder. */
export function sandboxTest(name, body, { git = true, ignore = false } = {}) {
  Deno.test({ name, ignore, sanitizeOps: false, sanitizeResources: false }, async (context) => {
    const box = new Sandbox();
    try {
      if (git) await box.sh("git init -q -b main");
      await body(box, context);
    } finally {
      fs.rmSync(box.base, { recursive: true, force: true, maxRetries: 3 });
    }
  });
}

/** Waits for something that another process will bring about. */
export async function until(condition, what = String(condition)) {
  for (let tries = 0; !await condition(); tries++) {
    assert.ok(tries < 3000, `gave up waiting for ${what}`);
    await new Promise((done) => setTimeout(done, 10));
  }
}

export function isAlive(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", String(pid).trim()] }).outputSync();
  return /^[^Z]/.test(text(stdout).trim());
}

export function hasProgram(name) {
  return new Deno.Command("sh", { args: ["-c", `command -v ${name}`] }).outputSync().success;
}
