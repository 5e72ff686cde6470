// A second thread for large scans. It only ever saves time: whoever starts it must be able to do without it.

const THREAD_NAME = "goal-helper";

const TASKS = {
  batch: async () => (await import("./batch.ts")).helpWithBatch,
  stamps: async () => (await import("./stamp.ts")).helpWithStamps,
};

type Task<Name extends keyof typeof TASKS> = Awaited<ReturnType<typeof TASKS[Name]>>;

export interface Helper {
  /** Gives nothing if the thread failed. */
  result: Promise<unknown>;
  stop(): void;
}

let entryPoint: string | undefined;

/**
 * The program's entry point doubles as the thread's, so that it is there in every kind of build. It calls this
 * before any `await`, so as to miss no message, and goes on to be the program only if this is not the thread.
 */
export function serveIfHelper(url: string): boolean {
  if (self.name !== THREAD_NAME) {
    entryPoint = url;
    return false;
  }
  const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
  scope.onmessage = async ({ data: [name, input] }) =>
    scope.postMessage(await (await TASKS[name as keyof typeof TASKS]())(input));
  return true;
}

/** Gives nothing on a single core, or when this code runs inside some other program, such as a test. */
export function startHelper<Name extends keyof typeof TASKS>(
  name: Name,
  input: Parameters<Task<Name>>[0],
): Helper | undefined {
  if (!entryPoint || navigator.hardwareConcurrency < 2) return undefined;
  const worker = new Worker(entryPoint, { type: "module", name: THREAD_NAME });
  const result = new Promise((done) => {
    worker.onmessage = ({ data }) => done(data);
    worker.onerror = (event) => (event.preventDefault(), done(undefined));
  });
  worker.postMessage([name, input]);
  return { result, stop: () => worker.terminate() };
}
