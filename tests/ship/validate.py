"""Holds documents to the schemas that `goal schema` prints. Stdin: [{"path"} or {"schema", "value"}]."""
import json, sys
from pathlib import Path

from check_record import load, validator

names = set()
for entry in json.load(sys.stdin):
    if "path" in entry:
        names.add(load(Path(entry["path"]))["kind"])
    else:
        validator(entry["schema"]).validate(entry["value"])
        names.add(entry["schema"])
print(json.dumps(sorted(names)))
