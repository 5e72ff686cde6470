import { contract } from "../../../gen/commands/schema.ts";
import { schemas } from "../../../gen/schemas.ts";
import type { SchemaList } from "../../../gen/types.ts";
import { GoalError } from "../../system/errors.ts";
import { defineCommand } from "./command.ts";

const catalogue = Object.entries(schemas).map(([path, schema]) => {
  const [group, name] = path.split("/") as [SchemaList["schemas"][number]["group"], string];
  return { name: group === "commands" ? `${name}-input` : name, group, schema };
});

/** `GoalCriteria` and `goal-criteria` are the same name. */
const fold = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, "");

export default defineCommand({
  summary: "Print a self-contained JSON Schema, or list them",
  details: "There is one for each kind of record, each input file, and each command's input and JSON output.",
  input: contract,
  outputs: ["outputs/schema-list"],
  argument: "kind",
  effect: "read",
  examples: ["", "Goal", "review-file"],
  run({ kind }): SchemaList | Record<string, unknown> {
    if (!kind) {
      return {
        schemas: catalogue.map(({ name, group, schema }) => ({
          name,
          group,
          description: schema.description,
        })),
      };
    }
    const found = catalogue.find(({ name }) => fold(name) === fold(kind));
    if (found) return found.schema;
    throw new GoalError("not-found", `There is no schema "${kind}"`, "Run `goal schema` to list them");
  },
  document: (output, { kind }) => kind && JSON.stringify(output, null, 2),
  text: (output, screen) =>
    screen.table(
      ["SCHEMA", "GROUP", "DESCRIBES"],
      (output as SchemaList).schemas.map((it) => [it.name, it.group, it.description]),
    ),
});
