// Keeping an open page current with no server. A page at a `file:` address may read no file, but it may show one in a
// frame. So it loads its own file into a hidden frame every few seconds, and that copy posts itself back if it differs.

/** What a watched page says of itself, at its very start. */
export interface Stamp {
  /** A secret. A copy answers only a page that knows it, so no other page can read the report by framing it. */
  key: string;
  /** A digest of what the page shows. */
  version: string;
}

/** A watcher touches the file this often. The page counts it as ended after three times as long. */
export const HEARTBEAT_MS = 20_000;

export function stampIn(head: string): Stamp | undefined {
  const [, key, version] = /<html [^>]*data-key="(\w+)" data-version="(\w+)"/.exec(head) ?? [];
  return key ? { key, version } : undefined;
}

/** Runs before the body is parsed, so a copy that has nothing new costs almost nothing. */
export const ANSWER_SCRIPT = `
if (parent !== window && name.startsWith("report ")) {
  const { key, version } = document.documentElement.dataset;
  const [, theirKey, theirVersion] = name.split(" ");
  const answer = (message) => {
    parent.postMessage(theirKey === key ? { ...message, touched: document.lastModified } : message, "*");
    stop();
  };
  if (theirKey !== key) answer({ reload: true });
  else if (theirVersion === version) answer({});
  else document.addEventListener("readystatechange", () => answer({ version, html: document.body.innerHTML }), { once: true });
}
`;

/** Follows the page's main script, whose names it uses. */
export const FOLLOW_SCRIPT = `
const keyOf = (node) => node.nodeName + (node.id || node.dataset?.key || "");
// These say what the reader has unfolded or zoomed.
const isReaders = (name) => name === "open" || name === "style";

// Makes the old node's children like the new one's. Those that stay are not moved, so they keep focus and scroll.
function patch(old, fresh) {
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (!kept || kept.isEqualNode(node)) continue;
    if (!kept.attributes) {
      kept.data = node.data;
      continue;
    }
    for (const name of new Set([...kept.getAttributeNames(), ...node.getAttributeNames()])) {
      if (isReaders(name)) continue;
      if (node.hasAttribute(name)) kept.setAttribute(name, node.getAttribute(name));
      else kept.removeAttribute(name);
    }
    patch(kept, node);
  }
}

// What the reader is most likely looking at, with where each is on the screen: under the pointer, in focus, or central.
function landmarks() {
  const parts = "li, p, pre, summary, h2, dd, .diff > div";
  const placed = (elements) => elements.filter(Boolean).map((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return { element, top, bottom, offCentre: Math.abs(top + bottom - innerHeight) };
  }).filter(({ top, bottom }) => bottom > 0 && top < innerHeight);
  const likely = [all(":hover").at(-1), document.activeElement].map((it) => it?.closest(parts));
  return [...placed(likely), ...placed(all(parts, view)).sort((a, b) => a.offCentre - b.offCentre)];
}

function tellIfEnded(touched) {
  root.classList.toggle("ended", Date.now() - Date.parse(touched) > ${3 * HEARTBEAT_MS});
}
tellIfEnded(document.lastModified);

function update({ version, html }) {
  const marks = scrollY > 0 ? landmarks() : [];
  const focused = document.activeElement;
  const link = describe(focused);
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  patch(document.body, fresh.content);
  root.dataset.version = version;
  show();
  const mark = marks.find(({ element }) => element.offsetHeight > 0);
  if (mark) scrollBy(0, mark.element.getBoundingClientRect().top - mark.top);
  if (document.activeElement !== focused) (focused.isConnected ? focused : linkAt(link))?.focus({ preventScroll: true });
}

let frame;
addEventListener("message", ({ source, data }) => {
  if (!source || source !== frame?.contentWindow) return;
  frame.remove();
  tellIfEnded(data.touched);
  if (data.reload) location.reload();
  else if (data.html) update(data);
});

function look() {
  frame?.remove();
  frame = Object.assign(document.createElement("iframe"), {
    hidden: true,
    name: ["report", root.dataset.key, root.dataset.version].join(" "),
    // A page may not frame its own address, and a new one is not taken from a cache.
    src: "?look=" + Date.now(),
  });
  root.append(frame);
}

// A large copy may take more than one interval to load, so a look that has no answer yet gets longer.
let waited = 0;
setInterval(() => {
  if (document.hidden || (frame?.isConnected && ++waited < 5)) return;
  waited = 0;
  look();
}, 2000);
`;
