/** The name under which the program's entry point is started as a second thread. */
export const HELPER_NAME = "goal-catalog-reader";

export interface Helper<T> {
  /** Gives nothing if the thread failed. */
  result: Promise<T | undefined>;
  stop(): void;
}

let entryPoint: string | undefined;

/** The program's entry point doubles as the thread's, so that it is there in every kind of build. */
export function offerAsHelper(url: string): void {
  entryPoint = url;
}

/** Gives nothing when this code runs inside some other program, such as a test. */
export function startHelper<T>(task: unknown): Helper<T> | undefined {
  if (!entryPoint) return undefined;
  const worker = new Worker(entryPoint, { type: "module", name: HELPER_NAME });
  const result = new Promise<T | undefined>((done) => {
    // The thread speaks first, since a message sent while it is loading could be lost.
    worker.onmessage = ({ data }) => data === "ready" ? worker.postMessage(task) : done(data);
    worker.onerror = (event) => (event.preventDefault(), done(undefined));
  });
  return { result, stop: () => worker.terminate() };
}

export function serveAsHelper<Task>(work: (task: Task) => Promise<unknown>): void {
  const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
  scope.onmessage = async ({ data }) => scope.postMessage(await work(data));
  scope.postMessage("ready");
}
