import { contract } from "../../../gen/commands/dispatch.ts";
import type { RunResults } from "../../../gen/types.ts";
import { dispatch, plannedJobs } from "../../agents/cluster/dispatch.ts";
import { defineCommand } from "./command.ts";
import { resultsFailure, resultsText } from "./run-results.ts";

export default defineCommand({
  summary: "Run the ready goals as Kubernetes Jobs",
  details:
    "Each Job clones the remote, and runs and lands one goal. The cluster is the current context of `kubectl`. "
    + "It keeps no state, so it can be stopped and started again. It exits 0 if every goal that it took was achieved.",
  input: contract,
  outputs: ["outputs/run-results"],
  effect: "exec",
  examples: ["--image IMAGE --agent claude --remote origin --jobs 8 --template deploy/template.yaml"],
  run: (input, context): Promise<RunResults> =>
    input.dryRun ? plannedJobs(context, input) : dispatch(context, input),
  document: ({ manifests }) => manifests,
  text: resultsText,
  failure: (output) => output.manifests ? undefined : resultsFailure(output),
});
