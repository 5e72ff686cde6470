// What a goal's type makes of the accounts of its checks.
import type { Finding, GoalType, NamedTest, TestAccount } from "../../../gen/types.ts";
import {
  countOf,
  isListed,
  joinAccounts,
  type ListName,
  testLabel,
  withLists,
} from "../../record/format/account.ts";
import { testsRun } from "../../record/format/round.ts";
import { excerpt } from "../../system/excerpt.ts";
import { clip, listSome, oneLine, plural } from "../../system/text.ts";
import { onlyAdds } from "./edits.ts";
import { type Check, CREDITS, type Inquiry, isListedBy } from "./inquiry.ts";
import { isHollow } from "./versions.ts";

export interface Inquired extends Inquiry {
  check: Check;
}

export interface Grounds {
  inquiries: readonly Inquired[];
  /** Some file has changed, and no other goal was achieved on this very tree. */
  hasWork: boolean;
  /** No check need fail without the work, since the goal's parts or a review already stand for it. */
  isShownElsewhere: boolean;
  /** Some of the changes since the start came from another branch. */
  hasUpstream: boolean;
}

export interface Decision {
  /** By command. */
  accounts: Map<string, TestAccount>;
  findings: Finding[];
}

const FAILURE_BYTES = 1000;

export const needsShowing = (type: GoalType): boolean => type !== "refactor" && type !== "chore";

/** Whether the account shows work of this type. */
export function shows({ shownBy, removed }: TestAccount, type: GoalType): boolean {
  return !!shownBy || (type === "change" && !!removed?.some(({ withItsCode }) => withItsCode));
}

/** The account without what other goals' proofs have accounted for. */
function ownAccount({ account, renamed = account, check }: Inquired, type: GoalType): TestAccount {
  function isOwn(test: NamedTest, list: ListName): boolean {
    if (CREDITS.includes(list)) {
      return !(check.isForeign && list === "shownBy") && !isListedBy(check, CREDITS, test);
    }
    if (isListedBy(check, [list, "silenced"], test)) return false;
    const theirs = check.accounted?.flatMap(({ changed = [], edited = [] }) => [...changed, ...edited]) ?? [];
    // From the start, a test that another goal renamed may look removed, and one that it fixed and changed, silenced.
    if (list === "removed") return !isListed(theirs.filter(({ renamedTo }) => renamedTo), test);
    return !isListed(theirs, test) || (list === "silenced" && !isListedBy(check, ["fixed"], test));
  }
  return withLists(
    needsShowing(type) ? account : renamed,
    (tests, list) => tests.filter((it) => isOwn(it, list)),
  );
}

const quoted = ({ check }: Inquired): string => `\`${clip(oneLine(check.command), 80)}\``;

function aboutTests(
  tests: readonly NamedTest[] | undefined,
  words: string,
): Pick<Finding, "detail" | "failure">[] {
  if (!tests?.length) return [];
  const names = listSome(tests.map((test) => clip(oneLine(testLabel(test)), 120)), 5);
  const failure = tests.find(({ message }) => message)?.message;
  return [{ detail: `${words}: ${names}`, failure: failure && excerpt(failure, FAILURE_BYTES) }];
}

/** What became of the tests that the type does not allow. */
export function testFindings({ silenced = [], changed, removed }: TestAccount, type: GoalType): Finding[] {
  const [gone, weakened] = [silenced.filter((it) => it.isGone), silenced.filter((it) => !it.isGone)];
  const some = (tests?: NamedTest[]) => plural(countOf(tests), "test");
  const isFree = type === "change";
  return [
    ...aboutTests(weakened, `Silenced ${some(weakened)}, failing at the start and passing only as edited`)
      .map((it): Finding => ({ kind: "tests-changed", ...it, silences: true })),
    ...aboutTests(gone, `Silenced ${some(gone)}, failing at the start and now gone or skipped`)
      .map((it): Finding => ({ kind: "tests-lost", ...it, silences: true })),
    ...aboutTests(
      isFree ? [] : changed,
      `Changed ${some(changed)}, whose starting version fails on this code`,
    )
      .map((it): Finding => ({ kind: "tests-changed", ...it })),
    ...aboutTests(isFree ? [] : removed, `Removed ${some(removed)}, now gone or skipped`)
      .map((it): Finding => ({ kind: "tests-lost", ...it })),
  ];
}

/** Why a check does not show the work. */
function unshownWords(inquired: Inquired, { hasUpstream }: Grounds): string {
  const { account: { shownBy, skipped, judgedBy }, check } = inquired;
  const hollow = check.changes.filter(isHollow).map(({ path }) => path);
  const names = (tests: NamedTest[]) => listSome(tests.map(({ name }) => clip(name, 80)), 3);
  return [
    judgedBy === "seen"
      ? `${quoted(inquired)} is not replayed, and \`goal verify\` did not see it fail on the start`
      : shownBy
      ? `${quoted(inquired)} fails without the work only by what has shown another goal's: ${names(shownBy)}`
      : `${quoted(inquired)} passes without the work`,
    skipped && `new, but skipped: ${names(skipped)}`,
    hollow.length > 0 && `${listSome(hollow)} asserts nothing`,
    hasUpstream && "what another branch brought does not count",
  ].filter(Boolean).join("; ");
}

/** A check that cannot run in the lab is no loss, unless it must show the work or vouch for edited tests. */
export const needsTheLab = ({ labFailure, check }: Inquired, isShown: boolean): boolean =>
  !!labFailure && (!isShown || !check.changes.filter(({ inTests }) => inTests).every(onlyAdds));

export function decide(grounds: Grounds, type: GoalType): Decision {
  const { inquiries, hasWork, isShownElsewhere } = grounds;
  const accounts = new Map(inquiries.map((it) => [it.check.command, ownAccount(it, type)]));
  const own = inquiries.filter(({ check }) => !check.isForeign);
  const isShown = isShownElsewhere || own.some(({ check }) => shows(accounts.get(check.command)!, type))
    || (!needsShowing(type) && hasWork);

  const unreplayable = inquiries.filter((it) => needsTheLab(it, isShown)).map((it): Finding => ({
    kind: "replay-failed",
    detail: `${quoted(it)} passes here, but cannot be replayed in a copy of the project`,
    failure: excerpt(it.labFailure!, FAILURE_BYTES),
  }));
  const output = inquiries.find((it) => it.startingTests?.hasFailed && it.account.judgedBy !== "names")
    ?.startingTests?.output;
  const joined = joinAccounts([...accounts.values()]);
  const altered = (joined ? testFindings(joined, type) : []).map((it) => (
    { ...it, failure: it.failure ?? (output && excerpt(output, FAILURE_BYTES)) }
  ));
  const empty = altered.length > 0
    ? []
    : inquiries.filter(({ check: { today: { report } } }) => report.counts && testsRun(report.counts) === 0)
      .map((it): Finding => ({ kind: "tests-lost", detail: `${quoted(it)} ran no test` }));
  const unshown = isShown || unreplayable.length > 0 || joined?.silenced
    ? []
    : own.length === 0
    ? ["The ledger holds only protected paths, which say what must not change and not what must be done"]
    : needsShowing(type)
    ? own.map((it) => unshownWords(it, grounds))
    : ["No file has changed, other goals' and branches' work aside"];
  return {
    accounts,
    findings: [
      ...unreplayable,
      ...altered,
      ...empty,
      ...unshown.map((detail): Finding => ({ kind: "nothing-proved", detail })),
    ],
  };
}

/** A type under which the work would pass, if there is one. */
export function passingType(grounds: Grounds): GoalType | undefined {
  const passes = (type: GoalType) => decide(grounds, type).findings.length === 0;
  const editsTests = grounds.inquiries.some(({ renamed }) => renamed?.edited);
  return ([editsTests ? "refactor" : "chore", "change"] as const).find(passes);
}
