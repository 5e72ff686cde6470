import fc from "fast-check";
import assert from "node:assert/strict";
import { jobFor, literal, parseTemplate, podUrl } from "../../../src/agents/cluster/manifest.ts";
import { expand } from "./cluster/control-plane.ts";

const settings = { image: "image", url: "url", branch: "main", flags: [], template: {} };
const withTemplate = (text) => jobFor({ ...settings, template: parseTemplate(text, "t.yaml") }, "g", "1");

Deno.test("literal() gives an argument that a node expands to the original", () => {
  const texts = fc.array(fc.constantFrom("$", "$(", "(", ")", "A", "B", "b c")).map((parts) =>
    parts.join("")
  );
  fc.assert(fc.property(texts, (text) => expand(literal(text), { A: "x", AB: "y" }) === text), {
    seed: 1,
    numRuns: 2000,
  });
});

Deno.test("jobFor() gives a valid name, which changes with the goal, its version and the settings", () => {
  const long = `${"a".repeat(39)}.${"b".repeat(23)}`;
  const names = [
    [settings, `${long}1`, "1"],
    [settings, `${long}2`, "1"],
    [settings, "g", "1"],
    [settings, "g", "2"],
    [{ ...settings, image: "other" }, "g", "2"],
  ].map((it) => jobFor(...it).metadata.name);
  assert.equal(new Set(names).size, names.length);
  for (const name of names) assert.match(name, /^[a-z][a-z0-9-]{0,61}[a-z0-9]$/);
});

Deno.test("a template's settings are laid over the safe ones, as a Pod or as a Job, however it was saved", () => {
  const pod = `metadata:
  namespace: work
  labels: {team: x}
spec:
  securityContext: {runAsUser: 7, fsGroup: null}
  volumes: [{name: key, secret: {secretName: key, defaultMode: 0400}}]
  containers: [{image: ignored, envFrom: [{secretRef: {name: keys}}]}, {name: database}]
`;
  const job = withTemplate(pod);
  const { metadata, spec } = job.spec.template;
  assert.deepEqual([job.metadata.namespace, metadata.labels.team], ["work", "x"]);
  const { runAsUser, runAsNonRoot, fsGroup } = spec.securityContext;
  assert.deepEqual(
    [runAsUser, runAsNonRoot, fsGroup, spec.automountServiceAccountToken],
    [7, true, undefined, false],
  );
  assert.equal(spec.volumes[0].secret.defaultMode, 0o400);
  assert.deepEqual(spec.containers.map(({ name, image }) => [name, image]), [
    ["goal", "image"],
    ["database", undefined],
  ]);
  assert.deepEqual(spec.containers[0].envFrom, [{ secretRef: { name: "keys" } }]);
  assert.deepEqual(withTemplate(`\ufeff---\n${pod}---\n`.replaceAll("\n", "\r\n")), job);
  assert.equal(withTemplate(`{"kind": "Job", "spec": {"backoffLimit": 9}}`).spec.backoffLimit, 9);
});

Deno.test("parseTemplate() names what is wrong", () => {
  const cases = {
    "": /has no "spec"/,
    "spec: [": /not valid YAML.*line 1/,
    "kind: Deployment\nspec: {}": /is a Deployment/,
    "spec: {}\n---\nspec: {}": /more than one/,
    "spec: {containers: x}": /"containers"/,
  };
  for (const [text, message] of Object.entries(cases)) {
    assert.throws(() => parseTemplate(text, "t.yaml"), { code: "invalid-input", message });
  }
});

Deno.test("podUrl() gives a Pod a URL that it can log in to", () => {
  const https = "https://git.example/team/app.git";
  const ssh = "git@git.example:team/app.git";
  for (const url of [ssh, "ssh://git@git.example:2222/team/app.git", https.replace("//", "//me:word@")]) {
    assert.equal(podUrl(url, {}), https);
  }
  assert.equal(podUrl(ssh, { env: [{ name: "GIT_SSH_COMMAND" }] }), ssh);
  assert.equal(podUrl("/srv/app.git", {}), "/srv/app.git");
});
