// Asking a read-only agent for an answer that must be usable.
import { redact } from "../../exec/redact.ts";
import { GoalError } from "../../model/base/errors.ts";
import type { Stall } from "../../model/loop/next-step.ts";
import type { GoalHandle } from "../context.ts";
import { Caller, type CallOptions } from "./caller.ts";
import { AgentRequest } from "./request.ts";
import type { Supervisor } from "./supervisor.ts";

export interface Question<T> {
  phase: "plan" | "review";
  /** `rejection` says why the last answer was refused. */
  prompt(rejection: string | undefined): string;
  /** Throwing `invalid-input` sends the answer back to the agent. */
  read(answer: string): T | Promise<T>;
}

export type Asked<T> = { answer: T } | { stall: Stall };

const TITLES = { plan: "Planning", review: "Review" };

export async function askAs<T>(caller: Caller, { phase, prompt, read }: Question<T>): Promise<Asked<T>> {
  const request = new AgentRequest(caller, phase);
  for (let rejection: string | undefined;;) {
    const stall = await request.ready();
    if (caller.interruption.aborted) throw new GoalError("interrupted", "Interrupted", "Run it again");
    if (stall) return { stall };
    const answer = await request.call(TITLES[phase], prompt(rejection));
    try {
      if (answer !== undefined) return { answer: await read(answer) };
    } catch (error) {
      if (!(error instanceof GoalError) || !["invalid-input", "limit-exceeded"].includes(error.code)) {
        throw error;
      }
      rejection = await redact(error.message, caller.goal.ws.root);
      request.failure = { kind: "passing", cause: rejection };
    }
  }
}

/** Asks one question outside a run. */
export async function ask<T>(
  goal: GoalHandle,
  options: CallOptions,
  supervisor: Supervisor,
  question: Question<T>,
): Promise<Asked<T>> {
  const record = await goal.goals.read(goal.id);
  return askAs(new Caller(goal, options, supervisor, record.goal), question);
}
