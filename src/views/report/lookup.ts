import type { GoalGraph, Need, Work } from "../../../gen/types.ts";
import { type Content, type Markup, markup } from "../html.ts";
import {
  type Arrow,
  arrowsByGoal,
  type Box,
  graphOf,
  missingBox,
  type Picture,
  pictureOf,
} from "../pictures/picture.ts";
import { anchor } from "./parts.ts";
import type { Report, ReportedGoal } from "./report.ts";

/** What the report holds about each goal, by its ID. */
export class Lookup {
  readonly graph: GoalGraph;
  readonly picture: Picture;
  readonly goals: ReadonlyMap<string, ReportedGoal>;
  readonly needs: ReadonlyMap<string, Need[]>;
  readonly work: ReadonlyMap<string, Work>;
  readonly predecessors: ReadonlyMap<string | undefined, ReportedGoal[]>;
  readonly arrowsAt: (id: string) => Arrow[];
  private readonly boxes: ReadonlyMap<string, Box>;

  constructor(readonly report: Report) {
    const { goals, standings, needsYou, working } = report;
    this.graph = graphOf(goals, standings);
    this.picture = pictureOf(this.graph);
    this.goals = new Map(goals.map((goal) => [goal.id, goal]));
    this.needs = Map.groupBy(needsYou, ({ goalID }) => goalID);
    this.work = new Map(working.map((work) => [work.goalID, work]));
    this.predecessors = Map.groupBy(goals, (goal) => standings.successor(goal));
    this.arrowsAt = arrowsByGoal(this.picture.arrows);
    this.boxes = new Map(this.picture.boxes.map((box) => [box.id, box]));
  }

  /** A report on one goal knows the state of the others too, but gives away no more than their IDs. */
  box(id: string): Box {
    const { standings } = this.report;
    const other = standings.waits.goals.get(id);
    const state = other && standings.of(other).state;
    // Without its whole record, nobody can tell whether an achieved goal has caveats.
    const words = state === "achieved" && other?.doubtfulSince ? "achieved, perhaps with caveats" : state!;
    return this.boxes.get(id) ?? (state ? { id, title: "Not in this report", state, words } : missingBox(id));
  }

  /** A link, if the page holds the goal. */
  mention(id: string, text: Content = id): Markup {
    return this.goals.has(id) ? markup`<a href="#${anchor(id)}">${text}</a>` : markup`<span>${text}</span>`;
  }
}
