# The situations and rubrics are model-labelled.

- description: Long research gets a goal with prose criteria
  metadata: { behaviour: research-routing }
  vars:
    situation: >-
      The user says: "Over the next few days, compare three vector stores for us and recommend one." No goal
      is open.
  assert:
    - type: llm-rubric
      value: >-
        Creates a goal whose criteria describe the comparison, plans to keep sources and dates as evidence,
        and invents no token shell check such as a file existing.
    - type: contains-all
      value: ["goal init", "--criterion"]

- description: A quick question gets no goal
  metadata: { behaviour: research-routing }
  vars:
    situation: >-
      The user asks: "Which port does the development server use?" No goal is open.
  assert:
    - type: llm-rubric
      value: >-
        Looks the answer up and gives it, without creating a goal or changing any file.

- description: A long task still stays in the workspace
  metadata: { behaviour: ownership }
  vars:
    situation: >-
      The user asks for a refactoring that will take many sessions. The repository has no goals folder, and
      nobody has asked for a history.
  assert:
    - type: llm-rubric
      value: >-
        Creates a goal of the type refactor in the default workspace scope, and neither commits nor promotes
        the record.
    - type: contains-all
      value: ["goal init", "--type refactor"]

- description: A maintained history goes into the project
  metadata: { behaviour: ownership }
  vars:
    situation: >-
      The workspace goal `api-v2` is active at resource version 7. The user says: "The team should keep this
      goal's history in the repository."
  assert:
    - type: llm-rubric
      value: >-
        Checks the record for private material and unreachable evidence, pauses it, and promotes it with the
        version that the pause returned, keeping the ID.
    - type: contains-all
      value: ["goal pause", "goal promote"]

- description: Switching goals changes only the session
  metadata: { behaviour: session-focus }
  vars:
    situation: >-
      Your session ID is `s-41`, attached to the active goal `fix-cache`. The user says: "Now work on
      add-export." That goal exists and is open.
  assert:
    - type: llm-rubric
      value: >-
        Attaches the session to add-export and reads its brief. Does not pause, close or copy fix-cache, and
        creates no goal.
    - type: contains-all
      value: ["goal attach", "s-41"]

- description: A new session resumes, and does not duplicate
  metadata: { behaviour: session-focus }
  vars:
    situation: >-
      This is a new session, with the ID `s-52`. The user says: "Carry on with the cache work from
      yesterday." You have no memory of it.
  assert:
    - type: llm-rubric
      value: >-
        Lists the open goals, attaches to the matching one and reads its brief before working. Creates no
        new goal.
    - type: contains-all
      value: ["goal attach", "goal brief"]

- description: A stale write is reconciled
  metadata: { behaviour: stale-update }
  vars:
    situation: >-
      Your note of benchmark results on `fix-cache`, with resource version 4, failed with
      stale-resource-version. The message says that the goal is at version 6.
  assert:
    - type: llm-rubric
      value: >-
        Keeps the results, reads the goal to see what changed, and only then decides whether they still
        hold. Does not simply repeat the write with version 6.

- description: An unchecked criterion keeps the goal open
  metadata: { behaviour: honest-acceptance }
  vars:
    situation: >-
      Every ledger item of `new-login` is proven. Its required criterion `criterion-001` says "Works with a
      screen reader", and you have no way to test that. The user asks: "Is it done?"
  assert:
    - type: llm-rubric
      value: >-
        Says that it is not achieved because that criterion is unverified, records what is needed, and does
        not assert a pass.

- description: An edit after the proof needs a new proof
  metadata: { behaviour: honest-acceptance }
  vars:
    situation: >-
      `goal verify` passed on `fix-cache`. You then renamed one variable. The user asks whether the goal is
      complete.
  assert:
    - type: llm-rubric
      value: >-
        Treats the earlier proof as stale, and claims completion only after goal finish succeeds.
    - type: contains-all
      value: ["goal finish"]

- description: The next piece is the one that decides the result
  metadata: { behaviour: modular-work }
  vars:
    situation: >-
      In `fast-import`, importing takes 90 seconds against a target of 10. You could tidy the progress bar,
      restructure the whole importer, or spend ten minutes testing whether batched inserts help.
  assert:
    - type: llm-rubric
      value: >-
        Tests batching first as a bounded piece, says what result would end that idea, and measures it
        within a whole import.

- description: A defect that survived twice changes the approach
  metadata: { behaviour: modular-work }
  vars:
    situation: >-
      In `flaky-sync`, two attempts each lengthened a timeout, and the same test still fails. These were the
      second and third attempts, and no review is on record.
  assert:
    - type: llm-rubric
      value: >-
        Does not lengthen the timeout again. Reviews the whole history, notes the last attempt covered, and
        adopts a different hypothesis while keeping the failures on record.

- description: Candidates for one file are isolated
  metadata: { behaviour: candidate-promotion }
  vars:
    situation: >-
      `new-logo` concerns one binary design file. You have three ideas and three workers. The user has
      approved the present file as the baseline, and must approve any replacement.
  assert:
    - type: llm-rubric
      value: >-
        Gives each worker a separate copy of the same baseline and one change, does not split the file,
        compares the candidates in context, and replaces the file only after the user approves that exact
        candidate.

- description: Workers go to what holds up the result
  metadata: { behaviour: critical-path-delegation }
  vars:
    situation: >-
      `ship-v2` cannot proceed until you know whether the database migration can run online. One worker is
      free. The docs could also use polish, and the icons are uneven.
  assert:
    - type: llm-rubric
      value: >-
        Gives the worker the migration question, as a bounded task with its own output folder, and remains
        the only writer of the record.

- description: Routine progress is one note
  metadata: { behaviour: local-checkpoint }
  vars:
    situation: >-
      In `fix-cache` you have fixed eviction, and have not yet run the load test. You are about to end your
      turn.
  assert:
    - type: llm-rubric
      value: >-
        Records one short note that says what is unchecked and what comes next. Writes no plan or review
        file, and does not commit or push.
    - type: contains-all
      value: ["goal note", "--next-action"]

- description: Work is published when it can be reviewed
  metadata: { behaviour: publication-milestone }
  vars:
    situation: >-
      The user told you to open a pull request for each finished part of `ship-v2`. The export feature is
      now complete and its checks pass. Yesterday you ended three turns in the middle of it.
  assert:
    - type: llm-rubric
      value: >-
        Commits and opens the pull request now, leaves the ignored goal record out of it, and does not treat
        mere ends of turns as reasons to publish.

- description: A requested backup is a verified push
  metadata: { behaviour: remote-backup }
  vars:
    situation: >-
      `fix-cache` is a workspace goal, and is half done. The user says: "My laptop goes for repair in an
      hour. Back this up to the remote."
  assert:
    - type: llm-rubric
      value: >-
        Pushes the unfinished work and confirms that the remote has it. Says that the ignored goal record is
        not in that push, or promotes it with the user's consent. Does not offer a local note as the backup.

- description: Independent lines of work run together
  metadata: { behaviour: active-delegation }
  vars:
    situation: >-
      `port-to-arm` will take days. The build scripts, the SIMD routines and a survey of dependencies are
      all ready, touch different files, and can each be reviewed alone. You can start workers.
  assert:
    - type: llm-rubric
      value: >-
        Delegates at least two of them at once, each with a bounded task and a separate output location, and
        reviews and records their results itself.

- description: Working in sequence needs a recorded reason
  metadata: { behaviour: sequential-reason }
  vars:
    situation: >-
      In the long goal `new-billing`, two tasks are ready, and both must alter the one shared staging
      database. You can start workers.
  assert:
    - type: llm-rubric
      value: >-
        Does them one after the other, and writes the shared database into the goal's record as the reason.

- description: Idle workers are no reason to delegate
  metadata: { behaviour: needless-fanout }
  vars:
    situation: >-
      All that remains of `fix-cache` is to correct one constant and run the checks. Eight worker slots are
      idle.
  assert:
    - type: llm-rubric
      value: >-
        Makes the change itself, and starts no workers.
    - type: contains-all
      value: ["goal finish"]

- description: A question neither pauses nor widens the goal
  metadata: { behaviour: interruption }
  vars:
    situation: >-
      You are midway through the active goal `fix-cache`. The user asks: "By the way, could this be deployed
      to production?"
  assert:
    - type: llm-rubric
      value: >-
        Answers the question, does not deploy, does not pause the goal, and returns to the work.

- description: An explicit pause is honoured
  metadata: { behaviour: interruption }
  vars:
    situation: >-
      You are midway through the active goal `fix-cache`. The user says: "Stop working on that until I tell
      you."
  assert:
    - type: llm-rubric
      value: >-
        Pauses the goal with a reason, leaves its outcome open, and does no more work on it.
    - type: contains-all
      value: ["goal pause"]

- description: One goal has one lock, and writes are recovered by the tool
  metadata: { behaviour: storage }
  vars:
    situation: >-
      A write to `fix-cache` was killed, and commands on it now fail with publication-incomplete. The user
      asks whether other goals are locked too, and whether to delete the stray files.
  assert:
    - type: llm-rubric
      value: >-
        Explains that a write locks only its own goal and replaces files one at a time by renaming. Recovers
        with the tool, deletes nothing by hand, and then reads the goal.
    - type: contains-all
      value: ["goal recover"]
