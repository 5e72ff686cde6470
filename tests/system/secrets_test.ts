// Every secret here is made up, and put together at run time so that no scanner finds one in this file.
import assert from "node:assert/strict";
import { RULES } from "../../src/system/secrets/credentials.ts";
import { credentialsIn, redact } from "../../src/system/secrets/leaks.ts";
import { PROJECT, sandboxTest } from "../support/sandbox.ts";

const random = (length) => "aB3dE5gH7jK9mN1pQ2sT".repeat(20).slice(0, length);
const hex = (length) => "9f86d081884c7d659a2f".repeat(4).slice(0, length);
const pem = (edge) => `-----${edge} RSA PRIVATE` + " KEY-----";

const BY_VENDOR = {
  "1password": `ops_${btoa(JSON.stringify({ secretKey: random(102) }))}`,
  anthropic: `sk-ant-api03-${random(93)}AA`,
  aws: `aws_secret_access_key = ${random(40)}`,
  databricks: `dapi${hex(32)}`,
  docker: `dckr_pat_${random(27)}`,
  figma: `figd_${random(40)}`,
  github: `ghp_${random(36)}`,
  gitlab: `glpat-${random(20)}`,
  grafana: `glsa_${random(32)}_${hex(8)}`,
  groq: `gsk_${random(52)}`,
  "hashicorp-vault": `hvs.${random(95)}`,
  huggingface: `hf_${"aBcDeFgHiJkLmNoPq".repeat(2)}`,
  linear: `lin_api_${random(40)}`,
  notion: `ntn_12345678901${random(35)}`,
  npm: `npm_${random(36)}`,
  openai: `sk-${random(20)}T3BlbkFJ${random(20)}`,
  privatekey: `${pem("BEGIN")}\nMI${random(200)}\n${pem("END")}`,
  sendgrid: `SG.${random(22)}.${random(43)}`,
  shopify: `shpat_${hex(32)}`,
  slack: `xoxb-1234567890-${random(24)}`,
  vercel: `vcp_${random(24)}`,
};

Deno.test("each of secretlint's rules is reached, although most text does not load it", async () => {
  // The gcp rule reads only files named .json or .p12. The privatekey rule finds the key in their text.
  const names = RULES.map(({ id }) => id.replace(/.*-rule-/, "")).filter((name) => name !== "gcp");
  assert.deepEqual(names.sort(), Object.keys(BY_VENDOR));
  for (const [vendor, secret] of Object.entries(BY_VENDOR)) {
    assert.deepEqual(await credentialsIn("f", `fine\nuse ${secret}`), [
      `f:2: holds a credential (${vendor})`,
    ]);
  }
});

const CREDENTIALS = [
  ["curl -H 'Authorization: Bearer %' localhost", `eyJhbGciOiJIUzI1NiJ9.${random(30)}.${random(43)}`],
  ["authorization: Basic %", btoa("deploy:Tr0ub4dor&3x")],
  ["redis://:%@localhost:6379", random(16)],
  ["postgres://admin:%@db.acme.io/app", "Summer2024"],
  ["export STRIPE_KEY=%", `sk_live_${random(24)}`],
  ["API_TOKEN=% npm test", hex(40)],
  ["//host/:_authToken=%", random(24)],
  [`{"apiKey": %}`, `"${random(32)}"`],
  ["client_secret: %", random(20)],
];

/** Worth hiding in output, but no reason to refuse what somebody typed. */
const MAYBE_MADE_UP = [
  ["PGPASSWORD=% psql -c 'select 1'", "hunter2"],
  ["DB_PASSWORD=%", "madeuppass11"],
  ["SESSION_SECRET=%", `"two words"`],
  ["JWT_SECRET=% npm test", "test-secret-a1b2c3d4e5f6"],
  ["DATABASE_URL=postgres://postgres:%@localhost:5432/app", "postgres"],
  ["amqp://guest:%@rabbit/", "p@ss"],
  ["https://user:%@api.example.com", "opensesame1"],
  ["curl -H 'Authorization: Bearer %' localhost", "invalid-token"],
];

const HONEST = [
  "TOKEN=$TOKEN GH_TOKEN=\"${GH_TOKEN}\" API_KEY=$(cat key) PASSWORD=<password> npm test",
  "curl -H \"Authorization: Bearer $TOKEN\" https://user:$PASSWORD@api.acme.io",
  "//host/:_authToken=${NPM_TOKEN} and _authToken=[redacted]",
  `digest: sha256:${hex(64)}\ncommit ${hex(40)} CACHE_KEY=${hex(32)} TOKEN_ID=${hex(32)} token: sha256:${
    hex(64)
  }`,
  `goal-20300101-${hex(12)} task-runner-retries-failed-uploads-0a1b2c3d 3f2b8c1e-9d4a-4f6b-8a2c-1e5d7f9b3a6c`,
  "SSH_KEY=/etc/k8s/v1beta2/id_ed25519 src/auth/validateUserCredentialsAndTokenV2.test.ts",
  "Bearer authentication failed. Unexpected token: semicolon. const token = getOAuth2AccessTokenForUser();",
  "max_tokens=100000 pass=120 sorted(key=lambda) USE_TOKEN=true if (token==='something')",
  "git@github.com:a/b.git ssh://git@host:22/a http://localhost:3000?to=a@b.io http://localhost:5173/@vite",
];

Deno.test("a credential is refused by file and line, and hidden in output", async () => {
  for (const [text, secret] of CREDENTIALS) {
    const [line, ...more] = await credentialsIn("notes.md", `fine\n${text.replace("%", secret)}\n`);
    assert.match(line ?? text, /^notes.md:2: holds a credential \([a-zA-Z ]+\)$/);
    assert.deepEqual(more, []);
    assert.equal(await redact(text.replace("%", secret), "/a/b"), text.replace("%", "[redacted]"));
  }
});

Deno.test("a password that may be made up is hidden in output, but not refused", async () => {
  for (const [text, secret] of MAYBE_MADE_UP) {
    assert.deepEqual(await credentialsIn("f", text.replace("%", secret)), [], text);
    assert.equal(await redact(text.replace("%", secret), "/a/b"), text.replace("%", "[redacted]"));
  }
});

Deno.test("honest text is neither refused nor changed", async () => {
  for (const text of HONEST) {
    assert.deepEqual(await credentialsIn("f", text), [], text);
    assert.equal(await redact(text, "/a/b"), text);
  }
  assert.deepEqual(await credentialsIn("f", "see /home/pat/notes and file:///etc/hosts"), []);
});

sandboxTest("honest text does not load the scanner", async (box) => {
  // With stand-ins for two small packages and no others, the scanner cannot be loaded.
  const standIn = "data:text/javascript,export default String";
  box.write("map.json", JSON.stringify({ imports: { "strip-ansi": standIn, "fast-deep-equal": standIn } }));
  box.write(
    "scan.ts",
    `await (await import("${PROJECT}/src/system/secrets/leaks.ts")).findSecrets(Deno.args[0]);`,
  );
  const run = ["run", "-A", "--no-npm", "--no-config", "--import-map=map.json", "scan.ts"];
  const scan = (text) => box.start(Deno.execPath(), [...run, text]).done;
  assert.equal((await scan(HONEST.join("\n"))).code, 0);
  assert.match((await scan(BY_VENDOR.github)).stderr, /secretlint/);
}, { git: false });
