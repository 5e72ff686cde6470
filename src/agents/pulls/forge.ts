// What a run needs of a forge, in terms that belong to none of them.

/** Something that a person with write access said on a pull request, and that nobody has withdrawn or resolved. */
export interface Comment {
  url: string;
  by: string;
  text: string;
  /** The file and lines that it is about, such as `src/sum.js:3-5`. */
  place?: string;
}

/** The latest approval or request for changes of a person with write access. */
export interface Stance {
  by: string;
  approves: boolean;
  commit?: string;
}

export interface FailedJob {
  name: string;
  url: string;
  /** What the job printed, or else what it says of itself. */
  log(): Promise<string>;
}

export interface PullRequest {
  id: string;
  url: string;
  state: "open" | "merged" | "closed";
  /** When it was merged or closed. */
  endedAt?: string;
  mergedBy?: string;
  /** The commit that it offers. */
  head: string;
  body: string;
  isDraft: boolean;
  /** These three are empty unless it is open. Comments are oldest first, and jobs are those of `head`. */
  comments: Comment[];
  stances: Stance[];
  failedJobs: FailedJob[];
}

export interface Description {
  title: string;
  body: string;
  isDraft: boolean;
}

export interface Forge {
  /** The open pull request from one of the repository's own branches into the target, or else the latest. */
  find(branch: string): Promise<PullRequest | undefined>;
  /** Gives the new pull request's address. */
  open(branch: string, description: Description): Promise<string>;
  /** Leaves the title alone, and posts `news` as a comment that `find` never gives back. */
  update(pull: PullRequest, description: Description, news?: string): Promise<void>;
}
