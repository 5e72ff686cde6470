/** Search, filters, zoom and highlighting. Without it, the page can still be read and browsed. */
export const SCRIPT = `
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.querySelector("input");
const filters = all(".filters button");
const rows = all(".goals li").map((row) => ({ row, text: row.textContent.toLowerCase() }));
const canvas = document.getElementById("graph");
const boxes = all("#graph .box");

function filter() {
  const words = search.value.toLowerCase().split(" ");
  const states = filters.filter((it) => it.getAttribute("aria-pressed") === "true").map((it) => it.value);
  const shown = new Set();
  for (const { row, text } of rows) {
    const inState = states.length === 0 || states.includes(row.dataset.state);
    row.hidden = !inState || !words.every((word) => text.includes(word));
    if (!row.hidden) shown.add(row.dataset.id);
  }
  for (const box of boxes) box.classList.toggle("faded", shown.size < rows.length && !shown.has(box.dataset.id));
  document.querySelector("output").value = shown.size + " of " + rows.length + " shown";
}
search?.addEventListener("input", filter);
for (const button of filters) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    filter();
  });
}

for (const button of all("[data-zoom]")) {
  button.addEventListener("click", () => {
    const picture = canvas.firstChild;
    const before = picture.getBoundingClientRect().width;
    const centre = (canvas.scrollLeft + canvas.clientWidth / 2) / before;
    const width = Math.max(before * button.dataset.zoom, Math.min(canvas.clientWidth, picture.viewBox.baseVal.width));
    Object.assign(picture.style, { width: width + "px", maxWidth: "none", minWidth: "0" });
    canvas.scrollLeft = centre * width - canvas.clientWidth / 2;
  });
}

const arrows = all("#graph .arrow");
const caption = document.getElementById("caption");
const key = caption?.textContent;
canvas?.addEventListener("pointerover", ({ target }) => {
  const box = target.closest(".box");
  const id = box?.dataset.id;
  for (const arrow of arrows) arrow.classList.toggle("lit", arrow.dataset.from === id || arrow.dataset.to === id);
  caption.textContent = box ? box.firstChild.textContent : key;
});

function arrive() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
  const view = target?.closest("article") ?? document.querySelector("article.first");
  // On a narrow screen, the goal itself is brought into the middle of its links.
  const current = view?.querySelector(".box [stroke-width]")?.getBoundingClientRect();
  if (current) view.querySelector(".canvas").scrollLeft += current.left + current.width / 2 - innerWidth / 2;
}
addEventListener("hashchange", arrive);
arrive();
`;
