// What a disk may hold after a crash. Syncing a file keeps its content, and syncing a folder keeps its entries.
// Anything else may be lost, in any order, except that a rename is atomic and each name changes in order.
import { basename, dirname } from "node:path";

const EMPTY = new Uint8Array();
const newFolder = () => ({ start: new Map(), entries: new Map() });

/** Turns a journal into effects on files and folders, each with the effects that it cannot happen without. */
function replay(base, changes) {
  const root = newFolder();
  const find = (path) =>
    path.split("/").reduce((node, name) => /^\.?$/.test(name) ? node : node.entries.get(name), root);
  for (const [path, bytes] of base) {
    const [parent, node] = [find(dirname(path)), bytes ? { bytes } : newFolder()];
    parent.start.set(basename(path), node);
    parent.entries.set(basename(path), node);
  }

  const effects = [];
  /** `keeper` is the file or folder whose sync makes the effect durable. */
  const relink = (links, emptied) => {
    const edits = links.map(([path, node]) => ({ folder: find(dirname(path)), name: basename(path), node }));
    const precedes = (old) =>
      old.folder === emptied || edits.some(({ folder, name }) => folder === old.folder && name === old.name);
    const needs = effects.filter((effect) => effect.edits?.some(precedes));
    for (const { folder, name, node } of edits) folder.entries.set(name, node);
    effects.push({ edits, needs, keeper: edits.at(-1).folder });
  };
  const durable = new Set();
  for (const { kind, path, to, bytes } of changes) {
    const node = kind === "create" ? { bytes: EMPTY } : kind === "mkdir" ? newFolder() : find(path);
    if (kind === "sync") {
      for (const effect of effects) effect.keeper === node && addWithNeeds(durable, effect);
    } else if (kind === "rename") relink([[path, undefined], [to, node]]);
    else if (kind === "remove") relink([[path, undefined]], node);
    else relink([[path, node]]);
    if (kind === "create") effects.push({ bytes, needs: [], keeper: node });
  }
  return { root, effects, durable };
}

function addWithNeeds(kept, effect) {
  if (kept.has(effect)) return kept;
  for (const need of effect.needs) addWithNeeds(kept, need);
  return kept.add(effect);
}

/** The tree in which only the `kept` effects happened, and the `torn` write got half way. */
function treeOf({ root, effects }, kept, torn) {
  const changed = new Map();
  const entriesOf = (folder) => changed.get(folder) ?? changed.set(folder, new Map(folder.start)).get(folder);
  for (const effect of effects.filter((it) => kept.has(it))) {
    const { edits = [], bytes, keeper } = effect;
    if (bytes) changed.set(keeper, effect === torn ? bytes.subarray(0, bytes.length >> 1) : bytes);
    for (const { folder, name, node } of edits) entriesOf(folder).set(name, node);
  }
  const tree = new Map();
  const walk = (folder, prefix) => {
    for (const [name, node] of entriesOf(folder)) {
      if (node) tree.set(prefix + name, node.bytes ? changed.get(node) ?? node.bytes : null);
      if (node?.start) walk(node, `${prefix}${name}/`);
    }
  };
  walk(root, "");
  return tree;
}

/** The process dies after `changes`, or in the middle of the last if that is a write. The first tree is the former. */
export function afterDeath(base, changes) {
  const history = replay(base, changes);
  const all = new Set(history.effects);
  const last = history.effects.at(-1);
  const midway = changes.at(-1)?.kind === "create"
    ? [treeOf(history, all, last), treeOf(history, new Set(history.effects.slice(0, -1)))]
    : [];
  return [treeOf(history, all), ...midway];
}

/** The power fails. Of what was not synced, these survive: nothing, names alone, each one thing, all but each one. */
export function afterPowerCut(base, changes) {
  const history = replay(base, changes);
  const { effects, durable } = history;
  const pending = effects.filter((effect) => !durable.has(effect));
  const needs = (effect, lost) => addWithNeeds(new Set(), effect).has(lost);
  return [
    [],
    pending.filter(({ edits }) => edits),
    ...pending.map((effect) => [effect]),
    ...pending.map((lost) => pending.filter((effect) => !needs(effect, lost))),
  ].map((survivors) => treeOf(history, survivors.reduce(addWithNeeds, new Set(durable))));
}
