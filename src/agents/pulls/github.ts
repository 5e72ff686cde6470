// GitHub as a forge.
import { GoalError } from "../../system/errors.ts";
import type { System } from "../../system/system.ts";
import { sortedBy } from "../../system/text.ts";
import type { Comment, Description, FailedJob, Forge, PullRequest, Stance } from "./forge.ts";
import { Gh } from "./gh.ts";

/** Our comments start with this. Their author says nothing, since `gh` acts as a person who may comment too. */
const OURS = "<!-- goal -->";

interface Page<T> {
  nodes: T[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

interface Said {
  url: string;
  body: string;
  publishedAt: string | null;
  isMinimized: boolean;
  author: { __typename: string; login: string } | null;
}

type Review = Said & { state: string; submittedAt: string | null; commit: { oid: string } | null };

interface Thread {
  id: string;
  isResolved: boolean;
  path: string;
  line: number | null;
  startLine: number | null;
  originalLine: number | null;
  comments: Page<Said & { state: string }>;
}

/** A check run, or a commit status under the same names. */
interface Job {
  name: string;
  url: string | null;
  summary: string | null;
  conclusion?: string | null;
  state?: string;
  databaseId?: number;
  checkSuite?: { workflowRun: { id: string } | null };
}

interface Pull {
  id: string;
  url: string;
  state: "OPEN" | "MERGED" | "CLOSED";
  closedAt: string | null;
  mergedBy: { login: string } | null;
  headRefOid: string;
  body: string;
  isDraft: boolean;
  isCrossRepository: boolean;
}

interface Activity {
  comments: Page<Said>;
  reviews: Page<Review>;
  reviewThreads: Page<Thread>;
  statusCheckRollup: { id: string; contexts: Page<Job> } | null;
}

/** A list that comes in pages: the type that has it, its name, and what is asked of each member. */
type List = readonly [owner: string, name: string, fields: string];

const pageOf = ([, name, fields]: List, after = "") =>
  `${name}(first: 100${after}) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }`;

const SAID = "url body publishedAt isMinimized author { __typename login }";
const COMMENTS: List = ["PullRequest", "comments", SAID];
const REVIEWS: List = ["PullRequest", "reviews", `${SAID} state submittedAt commit { oid }`];
const THREAD_COMMENTS: List = ["PullRequestReviewThread", "comments", `${SAID} state`];
const THREADS: List = [
  "PullRequest",
  "reviewThreads",
  `id isResolved path line startLine originalLine ${pageOf(THREAD_COMMENTS)}`,
];
const JOBS: List = [
  "StatusCheckRollup",
  "contexts",
  `... on CheckRun { name url: detailsUrl summary conclusion databaseId checkSuite { workflowRun { id } } }
   ... on StatusContext { name: context url: targetUrl summary: description state }`,
];

const FIND = `query($owner: String!, $name: String!, $head: String!, $base: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    id
    pullRequests(headRefName: $head, baseRefName: $base, first: 100, after: $after) {
      nodes { id url state closedAt mergedBy { login } headRefOid body isDraft isCrossRepository }
      pageInfo { hasNextPage endCursor }
    }
  }
}`;

const FAILED = ["FAILURE", "ERROR", "TIMED_OUT"];

/** The host, owner and name in a remote's address, or in `GH_REPO`. */
export function repositoryIn(address: string): [host: string, owner: string, name: string] | undefined {
  const [, host, owner, name] =
    /^(?:\w+(?:\+\w+)?:\/\/)?(?:[^/]+@)?(?:ssh\.|www\.)?(\w[\w.-]*)(?::\d+\/|[:/]\/?)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/
      .exec(address) ?? [];
  return host ? [host, owner, name] : undefined;
}

function placeOf({ path, line, startLine, originalLine }: Thread): string {
  if (line) return `${path}:${startLine && startLine < line ? `${startLine}-` : ""}${line}`;
  return originalLine ? `${path}:${originalLine}, in an earlier commit` : path;
}

/** The end of a job's log is its clean-up, which says nothing of the failure. */
function failingPart(log: string): string {
  const text = log.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
  const error = /^##\[error\]Process completed.*/m.exec(text) ?? /^Post job cleanup/m.exec(text);
  if (!error) return text;
  const step = Math.max(0, text.lastIndexOf("##[group]Run ", error.index));
  return text.slice(step, error.index + error[0].length);
}

export class GitHub implements Forge {
  private readonly gh: Gh;
  private readonly owner: string;
  private readonly name: string;
  private readonly writers = new Map<string, boolean>();
  private repositoryID?: string;

  /** `addresses` are the ways in which the remote is known, and `base` is the target branch. */
  constructor(system: System, addresses: readonly string[], private readonly base: string) {
    const named = system.env("GH_REPO")?.replace(
      /^[\w-]+\/[^/]+$/,
      `${system.env("GH_HOST") ?? "github.com"}/$&`,
    );
    const repository = (named ? [named] : addresses).map(repositoryIn).find(Boolean);
    if (!repository) {
      throw new GoalError(
        "usage",
        `Cannot open pull requests: ${named ? "GH_REPO" : "the remote's address"} names no GitHub repository`,
        "Choose another remote with --remote, or set GH_REPO to HOST/OWNER/NAME",
      );
    }
    [, this.owner, this.name] = repository;
    this.gh = new Gh(system, repository[0]);
  }

  async find(branch: string): Promise<PullRequest | undefined> {
    const { owner, name, base } = this;
    const pulls = await this.all<Pull>(async (after) => {
      const { repository } = await this.gh.graphql<{ repository: { id: string; pullRequests: Page<Pull> } }>(
        FIND,
        { owner, name, base, head: branch, ...after },
      );
      this.repositoryID = repository.id;
      return repository.pullRequests;
    });
    // Anyone can offer a branch of the same name from a fork.
    const own = pulls.filter((it) => !it.isCrossRepository);
    const pull = own.find((it) => it.state === "OPEN") ?? sortedBy(own, (it) => it.closedAt!).at(-1);
    if (!pull) return undefined;
    const { id, url, body, isDraft, headRefOid: head, closedAt } = pull;
    const state = pull.state.toLowerCase() as PullRequest["state"];
    const activity = state === "open"
      ? await this.activity(pull)
      : { comments: [], stances: [], failedJobs: [] };
    return {
      id,
      url,
      state,
      endedAt: closedAt ?? undefined,
      mergedBy: pull.mergedBy?.login,
      head,
      body,
      isDraft,
      ...activity,
    };
  }

  async open(branch: string, { title, body, isDraft }: Description): Promise<string> {
    if (!this.repositoryID) await this.find(branch);
    const { createPullRequest } = await this.gh.graphql<
      { createPullRequest: { pullRequest: { url: string } } }
    >(
      `mutation($id: ID!, $base: String!, $branch: String!, $title: String!, $body: String!, $isDraft: Boolean!) {
        createPullRequest(input: {
          repositoryId: $id, baseRefName: $base, headRefName: $branch, title: $title, body: $body, draft: $isDraft
        }) { pullRequest { url } }
      }`,
      { id: this.repositoryID!, base: this.base, branch, title, body, isDraft },
    );
    return createPullRequest.pullRequest.url;
  }

  /** The body goes last, since it is what tells the next run that all of this was done. */
  async update(pull: PullRequest, { body, isDraft }: Description, news?: string): Promise<void> {
    const change = (mutation: string, input: string, text?: string) =>
      this.gh.graphql(
        `mutation($id: ID!${
          text ? ", $text: String!" : ""
        }) { ${mutation}(input: { ${input} }) { clientMutationId } }`,
        { id: pull.id, ...text && { text } },
      );
    if (isDraft !== pull.isDraft) {
      await change(
        isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview",
        "pullRequestId: $id",
      );
    }
    if (news) await change("addComment", "subjectId: $id, body: $text", `${OURS}\n${news}`);
    await change("updatePullRequest", "pullRequestId: $id, body: $text", body);
  }

  private async activity(
    { id, url }: Pull,
  ): Promise<Pick<PullRequest, "comments" | "stances" | "failedJobs">> {
    const first = await this.node<Activity>(
      id,
      "PullRequest",
      `${[COMMENTS, REVIEWS, THREADS].map((it) => pageOf(it)).join(" ")} statusCheckRollup { id ${
        pageOf(JOBS)
      } }`,
    );
    const reviews = await this.ofWriters(await this.rest(id, REVIEWS, first.reviews));
    const said: (Said & { place?: string })[] = [
      ...await this.rest(id, COMMENTS, first.comments),
      ...reviews.filter(({ state }) => state === "COMMENTED"),
      ...reviews.filter(({ state }) => state === "CHANGES_REQUESTED")
        .map((it) => ({ ...it, body: `I ask for changes. ${it.body}`.trim() })),
    ];
    for (const thread of await this.rest(id, THREADS, first.reviewThreads)) {
      const inThread = thread.isResolved ? [] : await this.rest(thread.id, THREAD_COMMENTS, thread.comments);
      said.push(
        ...inThread.filter((it) => it.state !== "PENDING").map((it) => ({ ...it, place: placeOf(thread) })),
      );
    }
    const heard = await this.ofWriters(
      said.filter((it) => it.body && !it.isMinimized && !it.body.startsWith(OURS)),
    );
    const comments = sortedBy(heard, (it) => it.publishedAt ?? "")
      .map(({ url, author, body, place }): Comment => ({ url, by: author!.login, text: body, place }));

    const stances = new Map<string, Stance>();
    for (const { author, state, commit } of sortedBy(reviews, (it) => it.submittedAt ?? "")) {
      const by = author!.login;
      if (state === "DISMISSED") stances.delete(by);
      if (state === "APPROVED" || state === "CHANGES_REQUESTED") {
        stances.set(by, { by, approves: state === "APPROVED", commit: commit?.oid });
      }
    }

    const rollup = first.statusCheckRollup;
    const failedJobs = (rollup ? await this.rest(rollup.id, JOBS, rollup.contexts) : [])
      .filter((job) => FAILED.includes(job.conclusion ?? job.state ?? ""))
      .map((job): FailedJob => ({
        name: job.name,
        url: job.url ?? `${url}/checks`,
        log: () => this.log(job),
      }));
    return { comments, stances: [...stances.values()], failedJobs };
  }

  /** Only GitHub's own jobs have logs here, and those expire. */
  private async log({ checkSuite, databaseId, summary }: Job): Promise<string> {
    const path = `repos/${this.owner}/${this.name}/actions/jobs/${databaseId}/logs`;
    // A new gh withholds coloured text without this flag, and an old one does not know it.
    const log = checkSuite?.workflowRun
      && await this.gh.get(path, "--allow-escape-sequences").catch(() => this.gh.get(path))
        .catch(({ message }: GoalError) => `The log could not be read. ${message}`);
    return log ? failingPart(log) : summary ?? "";
  }

  /** Being a member or a collaborator does not imply write access, so each author's is asked for. */
  private async ofWriters<T extends Said>(said: readonly T[]): Promise<T[]> {
    const byPeople = said.filter(({ author }) => author?.__typename === "User");
    for (const { login } of byPeople.map(({ author }) => author!)) {
      if (this.writers.has(login)) continue;
      const answer = await this.gh.get(`repos/${this.owner}/${this.name}/collaborators/${login}/permission`);
      this.writers.set(login, ["admin", "write"].includes(answer && JSON.parse(answer).permission));
    }
    return byPeople.filter(({ author }) => this.writers.get(author!.login));
  }

  private async node<T>(id: string, type: string, fields: string, after?: { after: string }): Promise<T> {
    const query = `query($id: ID!${
      after ? ", $after: String" : ""
    }) { node(id: $id) { ... on ${type} { ${fields} } } }`;
    return (await this.gh.graphql<{ node: T }>(query, { id, ...after })).node;
  }

  /** The whole of a list whose first page is at hand. */
  private rest<T>(id: string, list: List, first: Page<T>): Promise<T[]> {
    const fields = `page: ${pageOf(list, ", after: $after")}`;
    return this.all(async (after) =>
      after ? (await this.node<{ page: Page<T> }>(id, list[0], fields, after)).page : first
    );
  }

  private async all<T>(read: (after?: { after: string }) => Promise<Page<T>>): Promise<T[]> {
    const pages = [await read()];
    while (pages.at(-1)!.pageInfo.hasNextPage) {
      pages.push(await read({ after: pages.at(-1)!.pageInfo.endCursor }));
    }
    return pages.flatMap(({ nodes }) => nodes);
  }
}
