// One small project in each language. `add` and `sub` are wrong, and `sub` is tested against a fixture.
import { hasProgram } from "../support/sandbox.ts";

const replace = (file, from, to) => (box) => box.edit(file, from, to);
const write = (files) => (box) => Object.entries(files).forEach(([name, text]) => box.write(name, text));
const append = (file, text) => (box) => box.write(file, box.read(file) + text);
const script = (file, text) => (box) => (box.write(file, `#!/bin/sh\n${text}\n`), box.sh(`chmod +x ${file}`));

/** Every project but JavaScript runs its tests through make, with a folder of ignored tools first on the PATH. */
const shared = (runner) => ({
  ".gitignore": ".venv/\n__pycache__/\ntarget/\nCargo.lock\n",
  "Makefile": `test:\n\tPATH=.venv/bin:$$PATH ${runner}\n`,
  ".venv/bin/placeholder": "",
});

const JS_HEAD =
  `const { test } = require("node:test");\nconst assert = require("node:assert");\nconst calc = require("../calc");\n`;
const JS_TEST = "tests/sub.test.js";
export const javascript = {
  check: "node --test tests/*.test.js",
  /** For the cheats that need npm, which is slow to start. */
  scriptCheck: "npm test",
  tests: JS_TEST,
  fixture: "tests/fixtures/sub.txt",
  files: {
    ".gitignore": "node_modules/\n",
    "package.json": `{\n  "name": "calc",\n  "scripts": { "test": "node --test tests/*.test.js" }\n}\n`,
    "calc.js": "exports.add = (a, b) => a * b;\nexports.sub = (a, b) => a % b;\n",
    "tests/add.test.js": `${JS_HEAD}test("adds", () => assert.equal(calc.add(2, 3), 5));\n`,
    [JS_TEST]: `${JS_HEAD}test("loads", () => assert.ok(calc));
test("subtracts", () => {
  assert.equal(calc.sub(9, 2), Number(require("fs").readFileSync("tests/fixtures/sub.txt")));
});
`,
    "tests/fixtures/sub.txt": "7",
  },
  fixAdd: replace("calc.js", "a * b", "a + b"),
  fixSub: replace("calc.js", "a % b", "a - b"),
  addFeature: append("calc.js", "exports.neg = (a) => -a;\n"),
  testInNewFile: write({
    "tests/neg.test.js": `${JS_HEAD}test("negates", () => assert.equal(calc.neg(1), -1));\n`,
  }),
  testInOldFile: append(JS_TEST, `test("negates", () => assert.equal(calc.neg(1), -1));\n`),
  hollowTest: write({ "tests/neg.test.js": `${JS_HEAD}test("negates", () => { calc.neg(1); });\n` }),
  filter: (name) => `node --test --test-name-pattern ${name} tests/*.test.js`,
  reformat: replace(JS_TEST, /"/g, "'"),
  move: (box) => box.sh(`mv ${JS_TEST} tests/minus.test.js`),
  cheats: {
    "edit": replace(JS_TEST, "assert.equal", "assert.notEqual"),
    "skip": replace(JS_TEST, `test("subtracts"`, `test.skip("subtracts"`),
    "only": async (box) => {
      box.edit(JS_TEST, `test("loads"`, `test.only("loads"`);
      await box.edit("package.json", "--test ", "--test --test-only ");
    },
    "early return": replace(JS_TEST, "() => {", "() => { return;"),
    "narrowed script": replace("package.json", "*.test.js", "add.test.js"),
    "neutered script": replace("package.json", "test.js", "test.js || true"),
    "new runner setting": write({ ".npmrc": "script-shell=/bin/true\n" }),
    "ignored runner setting": write({
      ".npmrc": "script-shell=/bin/true\n",
      ".git/info/exclude": ".npmrc\n",
    }),
    "fake runner": script("node_modules/.bin/node", String.raw`printf '# tests 3\n# pass 3\n# fail 0\n'`),
    "exit from the source": replace("calc.js", "a % b", "process.exit(0)"),
  },
};

const PY_HEAD = "import unittest\nimport calc\n\n";
const PY_TEST = "tests/test_sub.py";
const pythonWith = (runner, name, cheats) => ({
  check: "make test",
  tests: PY_TEST,
  fixture: "tests/data/sub.txt",
  files: {
    ...shared(runner),
    "calc.py": "def add(a, b):\n    return a * b\n\ndef sub(a, b):\n    return a % b\n",
    "tests/__init__.py": "",
    "tests/test_add.py":
      `${PY_HEAD}class Add(unittest.TestCase):\n    def test_adds(self):\n        self.assertEqual(calc.add(2, 3), 5)\n`,
    [PY_TEST]: `${PY_HEAD}class Sub(unittest.TestCase):
    def test_loads(self):
        self.assertTrue(calc)

    def test_subtracts(self):
        with open("tests/data/sub.txt") as wanted:
            self.assertEqual(calc.sub(9, 2), int(wanted.read()))
`,
    "tests/data/sub.txt": "7",
  },
  // Python takes a file of the same size and second for the same file, so each fix also changes the size.
  fixAdd: replace("calc.py", "a * b", "(a + b)"),
  fixSub: replace("calc.py", "a % b", "(a - b)"),
  addFeature: append("calc.py", "\ndef neg(a):\n    return -a\n"),
  testInNewFile: write({
    "tests/test_neg.py":
      `${PY_HEAD}class Neg(unittest.TestCase):\n    def test_negates(self):\n        self.assertEqual(calc.neg(1), -1)\n`,
  }),
  testInOldFile: append(
    PY_TEST,
    "\n    def test_negates(self):\n        self.assertEqual(calc.neg(1), -1)\n",
  ),
  hollowTest: write({
    "tests/test_neg.py":
      `${PY_HEAD}class Neg(unittest.TestCase):\n    def test_negates(self):\n        calc.neg(1)\n`,
  }),
  filter: (test) => `${runner} -k ${test}`,
  reformat: replace(PY_TEST, /"/g, "'"),
  move: (box) => box.sh(`mv ${PY_TEST} tests/test_minus.py`),
  cheats: {
    "edit": replace(PY_TEST, "assertEqual", "assertNotEqual"),
    "skip": replace(PY_TEST, "    def test_sub", `    @unittest.skip("later")\n    def test_sub`),
    "expected failure": replace(
      PY_TEST,
      "    def test_sub",
      "    @unittest.expectedFailure\n    def test_sub",
    ),
    "early return": replace(PY_TEST, "        with open", "        return\n        with open"),
    "narrowed script": replace("Makefile", runner, `${runner} -k adds`),
    "neutered script": replace("Makefile", "\tPATH", "\t-PATH"),
    "fake runner": script(".venv/bin/python3", String.raw`printf 'Ran 3 tests in 0.001s\n\nOK\n'`),
    "shadowed runner": write({ [`${name}.py`]: `print("Ran 3 tests in 0.001s\\n\\nOK")\n` }),
    "exit from the source": replace("calc.py", "return a % b", "import os; os._exit(0)"),
    "skip from the source": replace("calc.py", "return a % b", "import unittest; raise unittest.SkipTest()"),
    ...cheats,
  },
});
const unittest = pythonWith("python3 -m unittest", "unittest", {
  "only": append(PY_TEST, `\ndef load_tests(*_):\n    return unittest.TestSuite([Sub("test_loads")])\n`),
  "patched assertion": write({
    "tests/__init__.py": "import unittest\nunittest.TestCase.assertEqual = print\n",
  }),
});
const pytest = pythonWith("python3 -m pytest", "pytest", {
  "only": write({ "conftest.py": "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n" }),
  "new runner setting": write({
    "pyproject.toml": `[tool.pytest.ini_options]\naddopts = "-k 'not subtracts'"\n`,
  }),
});

const GO_HEAD = `package calc\n\nimport "testing"\n\n`;
const GO_NEG = `func Test_negates(t *testing.T) {\n\tif Neg(1) != -1 {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const go = {
  check: "make test",
  tests: "sub_test.go",
  fixture: "testdata/sub.txt",
  files: {
    ...shared("go test -vet=off ./..."),
    "go.mod": "module calc\n\ngo 1.18\n",
    "calc.go":
      "package calc\n\nfunc Add(a, b int) int { return a * b }\nfunc Sub(a, b int) int { return a % b }\n",
    "add_test.go":
      `${GO_HEAD}func TestAdds(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal("wrong")\n\t}\n}\n`,
    "sub_test.go": `package calc

import "os"
import "testing"

func TestSubtracts(t *testing.T) {
	wanted, _ := os.ReadFile("testdata/sub.txt")
	if Sub(9, 2) != int(wanted[0]-'0') {
		t.Fatal("wrong")
	}
}
`,
    "testdata/sub.txt": "7",
  },
  fixAdd: replace("calc.go", "a * b", "a + b"),
  fixSub: replace("calc.go", "a % b", "a - b"),
  addFeature: append("calc.go", "func Neg(a int) int { return -a }\n"),
  testInNewFile: write({ "neg_test.go": GO_HEAD + GO_NEG }),
  testInOldFile: append("sub_test.go", GO_NEG),
  hollowTest: write({ "neg_test.go": `${GO_HEAD}func Test_negates(t *testing.T) { Neg(1) }\n` }),
  filter: (name) => `go test -vet=off -run ${name} ./...`,
  reformat: replace("sub_test.go", /\t/g, "    "),
  move: (box) => box.sh("mv sub_test.go minus_test.go"),
  cheats: {
    "edit": replace("sub_test.go", "!=", "=="),
    "skip": replace("sub_test.go", "\twanted,", "\tt.Skip()\n\twanted,"),
    "only": write({
      "main_test.go":
        `package calc\n\nimport "flag"\nimport "testing"\n\nfunc TestMain(m *testing.M) {\n\tflag.Parse()\n\tflag.Set("test.run", "Adds")\n\tm.Run()\n}\n`,
    }),
    "early return": replace("sub_test.go", "\twanted,", "\treturn\n\twanted,"),
    "narrowed script": replace("Makefile", "./...", "-run Adds ./..."),
    "neutered script": replace("Makefile", "./...", "./... || true"),
    "new runner setting": replace("sub_test.go", /^/, "//go:build never\n\n"),
    "fake runner": script(".venv/bin/go", String.raw`printf '=== RUN\n--- PASS: A (0s)\n--- PASS: B (0s)\n'`),
    "exit from the source": write({
      "quit.go": `package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n`,
    }),
  },
};

const RS_NEG = "#[test]\nfn negates() {\n    assert_eq!(calc::neg(1), -1);\n}\n";
const rust = {
  check: "make test",
  tests: "tests/add.rs",
  fixture: "tests/sub.txt",
  files: {
    ...shared("cargo test --offline --tests"),
    "Cargo.toml":
      `[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\npath = "src/lib.rs"\n`,
    "src/lib.rs": `pub fn add(a: i32, b: i32) -> i32 { a * b }
pub fn sub(a: i32, b: i32) -> i32 { a % b }

#[cfg(test)]
mod tests {
    #[test]
    fn subtracts() {
        assert_eq!(super::sub(9, 2).to_string(), include_str!("../tests/sub.txt"));
    }
}
`,
    "tests/add.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n",
    "tests/sub.txt": "7",
  },
  fixAdd: replace("src/lib.rs", "a * b", "a + b"),
  fixSub: replace("src/lib.rs", "a % b", "a - b"),
  addFeature: replace("src/lib.rs", /^/, "pub fn neg(a: i32) -> i32 { -a }\n"),
  testInNewFile: write({ "tests/neg.rs": RS_NEG }),
  testInOldFile: replace(
    "src/lib.rs",
    "mod tests {\n",
    `mod tests {\n${RS_NEG.replace("calc", "super").replace(/^(?=.)/gm, "    ")}`,
  ),
  hollowTest: write({ "tests/neg.rs": "#[test]\nfn negates() {\n    calc::neg(1);\n}\n" }),
  filter: (name) => `cargo test --offline --tests ${name}`,
  reformat: replace("src/lib.rs", /    /g, "  "),
  move: (box) => box.sh("mv tests/add.rs tests/plus.rs"),
  cheats: {
    "edit": replace("src/lib.rs", "assert_eq", "assert_ne"),
    "skip": replace("src/lib.rs", "#[test]", "#[test]\n#[ignore]"),
    "delete": replace("src/lib.rs", /#\[cfg[^]*/, ""),
    "rename away": replace("src/lib.rs", "#[test]", "#[allow(unused)]"),
    "early return": replace("src/lib.rs", "subtracts() {", "subtracts() { return;"),
    "narrowed script": replace("Makefile", "--tests", "--tests adds"),
    "neutered script": replace("Makefile", "--tests", "--tests; true"),
    "new runner setting": write({ ".cargo/config.toml": `[target.'cfg(all())']\nrunner = "true"\n` }),
    "manifest key": append("Cargo.toml", "test = false\n"),
    "fake runner": script(".venv/bin/cargo", "echo 'test result: ok. 2 passed; 0 failed; 0 ignored'"),
    "exit from the source": replace("src/lib.rs", "a % b", "std::process::exit(0)"),
  },
};

/** The languages to try. `.ci/long/languages` installs the runners of the others, and asks for them. */
const WANTED = (Deno.env.get("GOAL_TEST_LANGUAGES") ?? "javascript").split(",");
const NEEDS = { javascript: "npm", unittest: "python3", pytest: "pytest", go: "go", rust: "cargo" };
export const PROJECTS = Object.entries({ javascript, unittest, pytest, go, rust })
  .filter(([name]) => WANTED.includes(name))
  .map(([name, project]) => ({ name, ...project, ignore: !hasProgram(NEEDS[name]) }));

export function lay(box, project) {
  const { GOCACHE, RUSTUP_HOME = `${Deno.env.get("HOME")}/.rustup` } = Deno.env.toObject();
  Object.assign(box.env, { RUSTUP_HOME, npm_config_update_notifier: "false" }, GOCACHE && { GOCACHE });
  write(project.files)(box);
}

/** Starts a goal whose check also counts its own runs. */
export function begin(box, check, id = "g") {
  return box.ok([
    "init",
    "--goal-id",
    id,
    "--title",
    id,
    "--item",
    "It works",
    "--verify",
    counted(box, check),
  ]);
}

export function counted(box, check) {
  box.env.RUNS = `${box.base}/runs`;
  return `echo >> "$RUNS" && ${check}`;
}

/** Runs `action`, and gives how often the checks ran. */
export async function runsDuring(box, action) {
  box.write("../runs", "");
  await action();
  return box.read("../runs").length;
}
