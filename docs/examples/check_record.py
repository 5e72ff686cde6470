"""Validate goal records and recompute their digests: check_record.py GOAL_DIR...

Needs jsonschema, PyYAML, and `goal` on the PATH for its schemas. Prints each goal's state digest.
"""
import functools, hashlib, json, re, subprocess, sys
from pathlib import Path

import jsonschema, yaml

API = "goals.alwaldend.com/v1alpha1"


class Loader(yaml.SafeLoader):
    """Keeps times as the strings that they are."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)


@functools.cache
def validator(kind):
    return jsonschema.Draft7Validator(json.loads(subprocess.check_output(["goal", "schema", kind])))


def load(path):
    document = yaml.load(path.read_bytes(), Loader)
    validator(document["kind"]).validate(document)
    return document


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def go_json(value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[<>&\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def pick(source, keys):
    """The keys that are present, in the order given."""
    return {key: source[key] for key in keys.split() if key in source}


def envelope(domain, document):
    return {"domain": f"goals.alwaldend.com/{domain}/v1alpha1", "apiVersion": API,
            "kind": document["kind"], "name": document["metadata"]["name"]}


def item_id(item, verify):
    return hashlib.sha256(f"{item}\0{verify}".encode()).hexdigest()[:16]


def criteria_digest(criteria):
    spec = criteria["spec"]
    keys = "criterionID revision required statement evidenceMethod"
    items = spec.get("items") and [pick({"required": False} | item, keys) for item in spec["items"]]
    return digest(go_json(
        envelope("portable-criteria", criteria) | {"spec": pick(spec, "goalRef revision") | {"items": items}}))


def state_digest(goal):
    spec, status = goal["spec"], goal["status"]
    links = spec.get("relationships", {})
    lists = {key: sorted(links.get(key) or [], key=lambda ref: ref["name"])
             for key in ("dependsOnGoalRefs", "supersedesGoalRefs")}
    return digest(go_json({
        **envelope("portable-goal-state", goal),
        **pick(goal["metadata"], "generation"),
        **pick(spec, "title scope retention"),
        "relationships": pick(links, "parentGoalRef") | lists,
        **pick(status, "lifecycleGeneration outcome execution"),
        **{key: status.get(key, "") for key in ("activeAttemptID", "acceptedAttemptID", "acceptedResultDigest")},
        **pick(status, "criteriaRevision"),
        "plans": [pick(plan, "planID state strategy rejectionReason") for plan in status.get("plans") or []],
        **pick(spec, "type objective"),
        **({"ledger": [item["id"] for item in spec["ledger"]]} if "ledger" in spec else {}),
    }))


def expect(where, stored, *computed):
    if stored not in computed:
        sys.exit(f"{where}: the record says {stored}, but the content gives {computed[0]}")


def check(folder):
    goal = load(folder / "goal.yaml")
    for item in goal["spec"].get("ledger", []):
        expect(folder / "goal.yaml", item["id"], item_id(item["item"], item["verify"]))
    for path in [folder / "criteria.yaml", *folder.glob("ledger.yaml")]:
        load(path)
    revisions = {int(path.stem): load(path) for path in folder.glob("criteria-revisions/[0-9]*.yaml")}
    for path in folder.glob("attempts/*/attempt.yaml"):
        attempt = load(path)
        spec, artifacts = attempt["spec"], attempt["status"]["artifacts"]
        expect(path, spec["criteriaDigest"], criteria_digest(revisions[spec["criteriaRevision"]]))
        files = {"plan.md": artifacts["planDigest"], "result.md": artifacts["resultDigest"]}
        for name, stored in (files | {it["path"]: it["digest"] for it in artifacts["evidence"]}).items():
            data = (path.parent / name).read_bytes()
            expect(path.parent / name, stored, digest(data), digest(data.replace(b"\r\n", b"\n")))
    print(goal["metadata"]["name"], state_digest(goal))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(Path(argument))
