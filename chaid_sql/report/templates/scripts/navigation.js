// Choosing and folding nodes, by mouse and by the usual keys of a tree view.

let chosen = root;

function choose(node) {
  chosen.element.setAttribute("tabindex", -1);
  chosen.element.removeAttribute("aria-selected");
  chosen = node;
  node.element.setAttribute("tabindex", 0);
  node.element.setAttribute("aria-selected", true);
  describe(node.id);
}

function redraw() {
  arrange();
  resize();
  let nearest = chosen;
  while (!nearest.shown) nearest = nearest.parent;
  choose(nearest);
}

function goTo(node, where = "nearest") {
  if (!node) return;
  choose(node);
  if (!node.shown) {
    for (let above = node.parent; above; above = above.parent) above.folded = false;
    redraw();
  }
  node.element.focus({ preventScroll: true });
  node.element.scrollIntoView({ block: where, inline: where });
}

// Keeps the card where it was on the screen, as far as scrolling can.
function toggle(node) {
  const before = node.y;
  node.folded = isOpen(node);
  redraw();
  viewport.scrollBy(0, (node.y - before) * scale);
}

function scrollToRoot() {
  viewport.scrollTo(0, (root.y + root.height / 2 + 2 * MARGIN) * scale - viewport.clientHeight);
}

function foldAll(folded) {
  for (const node of nodes) node.folded = folded && node !== root;
  redraw();
  scrollToRoot();
}

const step = (by) => goTo(shownNodes()[shownNodes().indexOf(chosen) + by]);
const KEYS = {
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  ArrowRight: () => (isOpen(chosen) ? goTo(chosen.children[0]) : toggle(chosen)),
  ArrowLeft: () => (isOpen(chosen) ? toggle(chosen) : goTo(chosen.parent)),
  Home: () => goTo(root),
  End: () => goTo(shownNodes().at(-1)),
  Enter: () => toggle(chosen),
  " ": () => toggle(chosen),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: zoomToFit,
};

viewport.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
drawing.addEventListener("click", ({ target }) => {
  const node = nodeAt(target);
  if (node && target.closest(".fold")) toggle(node);
  if (node) choose(node);
});
byId("fold-all").addEventListener("click", () => foldAll(true));
byId("unfold-all").addEventListener("click", () => foldAll(false));
for (const button of document.querySelectorAll("[data-show]")) {
  button.addEventListener("click", () => {
    goTo(nodeById.get(Number(button.dataset.show)), "center");
    byId("tree").scrollIntoView();
  });
}

redraw();
zoomTo(Math.max(fittingWidth(), LEGIBLE_SCALE));
scrollToRoot();
