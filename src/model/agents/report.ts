// What an agent's host says about one call, in the same terms for every host.

export interface HostReport {
  /** The model's last message. */
  answer?: string;
  /** Why the host says that the call failed. */
  error?: string;
  /** The HTTP status behind that error. */
  status?: number;
  /** When a usage limit that refused the call ends, in milliseconds since the epoch. */
  resetsAt?: number;
  /** Input and output together, cached input included. */
  tokens?: number;
  costUSD?: number;
}

/** What one of a host's JSON events adds to the report, and the line to show for it. */
export interface HostReading extends HostReport {
  shown?: string;
}

/** Reads the events of one call, in order. It may throw on an event of a shape that it does not know. */
export type EventReader = (event: never) => HostReading | undefined;

export function sum(values: readonly (number | undefined)[]): number {
  return values.reduce<number>((total, value) => total + (typeof value === "number" ? value : 0), 0);
}

export interface ToolInput {
  command?: string;
  file_path?: string;
  pattern?: string;
}

export function toolLine(name: string, input: ToolInput = {}): string {
  return input.command ? `$ ${input.command}` : `${name} ${input.file_path ?? input.pattern ?? ""}`.trim();
}
