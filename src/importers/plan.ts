// Our own plan, in YAML or JSON.
import { parseTyped } from "../formats/typed-file.ts";
import { addPlan } from "../model/import/plan.ts";
import { collecting, type Importer } from "./importer.ts";

export const plan: Importer = {
  reads: "file",
  places: [],
  recognises: (
    entry,
  ) => (/\.ya?ml$/i.test(entry.name) || /(^|[{,])\s*["']?goals["']?\s*:/im.test(entry.text)),
  read({ name, label, text }, source) {
    source.name = name;
    collecting(source, () => {
      const { value, lineOf, misread } = parseTyped(text, label, "");
      source.problems.push(...misread);
      addPlan(source, value, lineOf);
    });
  },
};
