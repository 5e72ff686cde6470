// A scripted GitHub for the real `gh`, on a socket. It runs each query against GitHub's published schema, so a field
// that does not exist there fails. `.ci/checks/pull-requests` installs that schema in GITHUB_SCHEMA_FOLDER.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";

const modules = `${Deno.env.get("GITHUB_SCHEMA_FOLDER")}/node_modules`;
const { buildSchema, graphql } = createRequire(`${modules}/`)("graphql");
const schema = buildSchema(fs.readFileSync(`${modules}/@octokit/graphql-schema/schema.graphql`, "utf8"), {
  assumeValid: true,
});

/** A name that resolves nowhere, so nothing real is reached even if `gh` ignored the socket. */
const HOST = "forge.invalid";
export const REPOSITORY = `https://${HOST}/team/project`;
const PERMISSIONS = { runner: "write", writer: "write", owner: "admin", reader: "read" };
/** Small, so that every list of three has a second page. */
const PAGE = 2;

const paged = (list) => ({ after = "0" }) => ({
  nodes: list().slice(+after, +after + PAGE),
  pageInfo: { hasNextPage: +after + PAGE < list().length, endCursor: `${+after + PAGE}` },
});

class Pull {
  state = "OPEN";
  isCrossRepository = false;
  closedAt = null;
  said = { comments: [], reviews: [], threads: [] };
  /** By commit. */
  jobs = {};

  constructor(readonly server, fields) {
    Object.assign(this, fields, server.register(this, "PullRequest"));
    this.url = `${REPOSITORY}/pull/${server.pulls.push(this)}`;
    this.rollup = { contexts: paged(() => this.jobs[this.headRefOid]) };
    Object.assign(this.rollup, server.register(this.rollup, "StatusCheckRollup"));
  }

  get headRefOid() {
    return this.lastHead = this.state === "OPEN" && this.server.commitOf(this.headRefName) || this.lastHead;
  }
  comments = paged(() => this.said.comments);
  reviews = paged(() => this.said.reviews);
  reviewThreads = paged(() => this.said.threads);
  statusCheckRollup = () => this.jobs[this.headRefOid] && this.rollup;

  words(login, body, more) {
    const at = new Date(Date.UTC(2030, 0, 1, 0, 0, ++this.server.count)).toISOString();
    const author = login && { __typename: "User", login };
    const url = `${this.url}#said-${this.server.count}`;
    return { url, body, author, publishedAt: at, submittedAt: at, isMinimized: false, ...more };
  }

  comment(login, body, more = {}) {
    this.said.comments.push(this.words(login, body, more));
  }

  review(login, state, body = "", oid = this.headRefOid) {
    this.said.reviews.push(this.words(login, body, { state, commit: { oid } }));
  }

  /** Each of `comments` is `[login, body, state]`. */
  thread(fields, ...comments) {
    const all = comments.map(([login, body, state = "SUBMITTED"]) => this.words(login, body, { state }));
    const thread = { isResolved: false, ...fields, comments: paged(() => all) };
    this.said.threads.push(Object.assign(thread, this.server.register(thread, "PullRequestReviewThread")));
  }

  /** A job of GitHub's own, on the present commit. */
  job(name, conclusion, log) {
    const databaseId = this.server.logs.push(log);
    const detailsUrl = `${REPOSITORY}/actions/runs/1/job/${databaseId}`;
    const checkSuite = { workflowRun: { id: "run" } };
    this.status({ __typename: "CheckRun", name, conclusion, databaseId, detailsUrl, checkSuite });
  }

  status(fields) {
    (this.jobs[this.headRefOid] ??= []).push({ __typename: "StatusContext", ...fields });
  }

  end(state) {
    if (state === "MERGED") this.mergedBy = { __typename: "User", login: "owner" };
    Object.assign(this, { lastHead: this.headRefOid, state, closedAt: new Date().toISOString() });
  }
}

export class Server {
  pulls = [];
  logs = [];
  nodes = new Map();
  count = 0;
  /** Each request so far, as its path or its query. */
  requests = [];
  /** May answer a request in the server's place. `answer()` gives what the server would have. */
  intercept = (_request, answer) => answer();

  /** Serves the bare repository `origin`, and points the sandbox's `gh` and git here. */
  constructor(box, readonly origin) {
    const socket = `${box.base}/forge.sock`;
    box.write("../gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);
    box.write("../home/.gitconfig", `[url "${origin}"]\n\tinsteadOf = ${REPOSITORY}.git\n`);
    Object.assign(box.env, {
      GH_CONFIG_DIR: `${box.base}/gh`,
      GH_HOST: HOST,
      GH_ENTERPRISE_TOKEN: "made-up-token",
      GH_NO_UPDATE_NOTIFIER: "1",
      GH_TELEMETRY: "0",
    });
    this.http = Deno.serve({ path: socket, onListen() {} }, async (request) => {
      const { pathname } = new URL(request.url);
      const posted = request.method === "POST" ? await request.json() : undefined;
      this.requests.push(posted?.query ?? pathname);
      return this.intercept(this.requests.at(-1), () => posted ? this.query(posted) : this.get(pathname));
    });
  }

  [Symbol.asyncDispose] = () => this.http.shutdown();

  register(node, __typename) {
    const id = `node-${this.nodes.size}`;
    this.nodes.set(id, node);
    return { id, __typename };
  }

  commitOf(branch) {
    const args = ["-C", this.origin, "for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`];
    return execFileSync("git", args, { encoding: "utf8" }).trim();
  }

  add(fields) {
    return new Pull(this, { baseRefName: "main", body: "", isDraft: false, ...fields });
  }

  from(headRefName, baseRefName = "main") {
    return this.pulls.filter((it) => it.headRefName === headRefName && it.baseRefName === baseRefName);
  }

  async query({ query, variables }) {
    const change =
      (edit) => ({ input }) => (edit(this.nodes.get(input.pullRequestId ?? input.subjectId), input), {});
    const rootValue = {
      node: ({ id }) => this.nodes.get(id),
      repository: ({ owner, name }) => {
        if (`${owner}/${name}` !== "team/project") throw new Error("Could not resolve to a Repository");
        return {
          id: "repository",
          pullRequests: (args) => paged(() => this.from(args.headRefName, args.baseRefName))(args),
        };
      },
      createPullRequest: ({ input: { draft, ...input } }) => {
        const others = this.from(input.headRefName, input.baseRefName);
        if (others.some((it) => it.state === "OPEN" && !it.isCrossRepository)) {
          throw new Error("A pull request already exists");
        }
        if (!this.commitOf(input.headRefName)) throw new Error("Head ref must be a branch");
        if (input.title.length > 256 || input.body.length > 65536) throw new Error("It is too long");
        return { pullRequest: this.add({ ...input, isDraft: draft }) };
      },
      updatePullRequest: change((pull, { body }) => pull.body = body),
      addComment: change((pull, { body }) => pull.comment("runner", body)),
      convertPullRequestToDraft: change((pull) => pull.isDraft = true),
      markPullRequestReadyForReview: change((pull) => pull.isDraft = false),
    };
    return Response.json(await graphql({ schema, source: query, variableValues: variables, rootValue }));
  }

  get(path) {
    const [, login] = /^\/api\/v3\/repos\/team\/project\/collaborators\/(.+)\/permission$/.exec(path) ?? [];
    const [, job] = /^\/api\/v3\/repos\/team\/project\/actions\/jobs\/(\d+)\/logs$/.exec(path) ?? [];
    const [, stored] = /^\/stored\/(\d+)$/.exec(path) ?? [];
    if (PERMISSIONS[login]) return Response.json({ permission: PERMISSIONS[login] });
    if (this.logs[job - 1]) return Response.redirect(`https://${HOST}/stored/${job}`, 302);
    return stored
      ? new Response(this.logs[stored - 1])
      : Response.json({ message: "Not Found" }, { status: 404 });
  }
}
