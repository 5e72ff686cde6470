import { STATES } from "../pictures/picture.ts";

/** Addresses, search, filters, times, zoom and highlighting. Without it, the page can still be read and browsed. */
export const SCRIPT = `
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const root = document.documentElement;
const STATES = ${JSON.stringify(Object.keys(STATES))};
const ROWS_AT_FIRST = 8;
let view;

// The query holds the search (q), the chosen states (state) and the lists that are shown in full (all).
const query = () => new URLSearchParams(location.search);

function changeQuery(change) {
  const params = query();
  change(params);
  const url = new URL(location.href);
  url.search = params;
  history.replaceState(history.state, "", url);
  filter();
}

const toggle = (name, value) => (params) => params.has(name, value) ? params.delete(name, value) : params.append(name, value);

function textOf(row) {
  const parts = [row.dataset.state];
  for (const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT); walker.nextNode();) parts.push(walker.currentNode.data);
  return parts.join(" ").toLowerCase();
}

function filter() {
  const search = one("input");
  if (!search) return;
  const params = query();
  const text = params.get("q") ?? "";
  if (search.value !== text) search.value = text;
  const words = text.toLowerCase().split(/\\s+/).filter(Boolean);
  const states = params.getAll("state");
  for (const button of all(".filters button")) button.setAttribute("aria-pressed", states.includes(button.value));
  // A state's name finds the goals in that state, and not those that only mention it.
  const isFound = (row, word) => STATES.includes(word)
    ? [row.dataset.state, row.dataset.key, one("strong", row).textContent].join(" ").toLowerCase().split(/\\W+/).includes(word)
    : textOf(row).includes(word);
  const isMatch = (row) => (states.length === 0 || states.includes(row.dataset.state)) && words.every((word) => isFound(row, word));
  const isNarrowed = words.length + states.length > 0;

  const found = new Set();
  for (const group of all(".group")) {
    const rows = all("li", group);
    const matches = rows.filter(isMatch);
    const isWhole = params.has("all", group.id);
    const shown = new Set(isWhole ? matches : matches.slice(0, ROWS_AT_FIRST));
    for (const row of rows) row.hidden = !shown.has(row);
    for (const row of matches) found.add(row.dataset.key);
    group.hidden = isNarrowed && matches.length === 0;
    one("output", group).value = isNarrowed ? matches.length + " of " + rows.length : rows.length;
    const more = one(".more", group);
    more.hidden = matches.length <= ROWS_AT_FIRST;
    more.textContent = isWhole ? "Show fewer" : "Show all " + matches.length;
  }
  one("#found").innerHTML = isNarrowed
    ? (found.size === 1 ? "1 goal matches" : (found.size || "No") + " goals match") + '. <button id="clear">Show all goals</button>'
    : "";
  for (const box of all("#graph .box")) box.classList.toggle("faded", isNarrowed && !found.has(box.dataset.id));
}

const relative = new Intl.RelativeTimeFormat("en");
function tellTimes() {
  for (const time of [...all(".ago", view), ...all("#age .ago")]) {
    const minutes = Math.floor((Date.now() - Date.parse(time.dateTime)) / 60000);
    const [size, unit] = minutes < 120 ? [1, "minute"] : minutes < 2880 ? [60, "hour"] : [1440, "day"];
    const words = minutes < 1 ? "just now" : relative.format(-Math.floor(minutes / size), unit);
    if (time.textContent !== words) time.textContent = words;
  }
}

// Shows the view that the address names, and gives the element that it names.
function show() {
  // Mail and chat programs escape the colon. Unlike decodeURIComponent, this takes a stray % as it is.
  const name = new URLSearchParams("name=" + location.hash.slice(1)).get("name");
  const target = name ? document.getElementById(name) : one(".first");
  view = target?.closest(".view") ?? one("#unknown");
  for (const other of all(".current")) if (other !== view) other.classList.remove("current");
  view.classList.add("current");
  one("#unknown code").textContent = location.hash;
  const needs = view.id === "goals" ? all("#needs li").length : 0;
  document.title = (needs ? "(" + needs + ") " : "") + one("h1 .text", view).textContent;
  tellTimes();
  if (view.id === "goals") filter();
  return target;
}

// A link is remembered by its target, so that it can be found again after the page has changed.
const linksTo = (href) => all("a", view).filter((link) => link.getAttribute("href") === href);
const linkAt = ({ href, index }) => linksTo(href)[index];
function describe(link) {
  const href = link.getAttribute("href");
  return { href, index: linksTo(href).indexOf(link) };
}

// The browser restores the scroll of a place that was seen before, and its entry in the history holds the focus.
function arrive({ type }) {
  const target = show();
  if (history.state) return (linkAt(history.state) ?? one("h1", view)).focus({ preventScroll: true });
  history.replaceState({}, "");
  if (!target || target === view) {
    scrollTo(0, 0);
    if (type) one("h1", view).focus({ preventScroll: true });
    return;
  }
  one(":scope > details", target)?.setAttribute("open", "");
  for (let fold = target.closest("details"); fold; fold = fold.parentNode.closest("details")) fold.open = true;
  target.scrollIntoView();
  one("summary", target)?.focus({ preventScroll: true });
}

function zoom(factor) {
  const canvas = one("#graph");
  const picture = canvas.firstChild;
  const before = picture.getBoundingClientRect().width;
  const centre = (canvas.scrollLeft + canvas.clientWidth / 2) / before;
  picture.removeAttribute("style");
  const width = before * factor;
  if (width > picture.getBoundingClientRect().width + 1) picture.style.width = width + "px";
  canvas.scrollLeft = centre * width - canvas.clientWidth / 2;
}

addEventListener("input", ({ target: { value } }) => changeQuery((params) => value ? params.set("q", value) : params.delete("q")));

addEventListener("click", ({ target }) => {
  const control = target.closest("a, button");
  if (control?.matches("a")) history.replaceState(describe(control), "");
  else if (control?.matches(".filters button")) changeQuery(toggle("state", control.value));
  else if (control?.matches(".more")) {
    const { top } = control.getBoundingClientRect();
    changeQuery(toggle("all", control.value));
    // When the rows above it go, the button stays under the pointer.
    if (!query().has("all", control.value)) scrollBy(0, control.getBoundingClientRect().top - top);
  } else if (control?.matches("[data-zoom]")) zoom(control.dataset.zoom);
  else if (control?.matches("#clear")) {
    changeQuery((params) => ["q", "state"].forEach((name) => params.delete(name)));
    one("h1", view).focus({ preventScroll: true });
  }
});

addEventListener("pointerover", ({ target }) => {
  if (!target.closest("#graph")) return;
  const box = target.closest(".box");
  const id = box?.dataset.id;
  for (const arrow of all("#graph .arrow")) arrow.classList.toggle("lit", arrow.dataset.from === id || arrow.dataset.to === id);
  one("#caption").textContent = box ? box.firstChild.textContent : one("#caption").dataset.legend;
});

// The view must be there before the browser restores its scroll, and the focus must wait until the browser has reset it.
addEventListener("popstate", show);
addEventListener("hashchange", arrive);
root.classList.add("scripted");
arrive({});
setInterval(tellTimes, 10000);
`;
