# No model has been scored on these cases. `deno task evals` shows only that they load and render.
description: What an agent that has read the goal-ledger skill says it would do

prompts:
  - file://prompt.mjs

# A stand-in that repeats the prompt. To score a model, name it with --providers, and a judge with --grader.
providers:
  - echo

tests: file://cases.yaml
