// What a person sees of many goals at once: a live line for each, under a count.
import pLimit from "p-limit";
import type { Observer } from "../../system/system.ts";
import { oneLine } from "../../system/text.ts";

export class Board {
  private readonly lines = new Map<string, string>();
  private readonly questions = pLimit(1);
  private heading = "";
  private asking = false;

  constructor(private readonly observer: Observer) {}

  setHeading(heading: string): void {
    this.heading = heading;
    this.draw();
  }

  /** Replaces a goal's line, or without a text removes it. */
  show(goalID: string, text?: string): void {
    if (text === undefined) this.lines.delete(goalID);
    else this.lines.set(goalID, oneLine(text));
    this.draw();
  }

  /** An observer for one goal's run, all of whose output names the goal. */
  observerOf(goalID: string, signal: AbortSignal): Observer {
    const named = (text: string) => text.replace(/^/gm, `${goalID}: `);
    return {
      say: (text) => this.observer.say(named(text)),
      warn: (message) => this.observer.warn(named(message)),
      progress: (message) => this.show(goalID, message),
      confirm: (question) =>
        this.questions(async () => {
          this.asking = true;
          return await this.observer.confirm(named(question)).finally(() => this.asking = false);
        }),
      interruption: () => signal,
    };
  }

  private draw(): void {
    if (this.asking) return;
    const width = Math.max(0, ...[...this.lines.keys()].map(({ length }) => length));
    const rows = [...this.lines].map(([goalID, text]) => `  ${goalID.padEnd(width)}  ${text}`);
    this.observer.progress([this.heading, ...rows].join("\n"));
  }
}
