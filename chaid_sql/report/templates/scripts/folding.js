// The cards as a tree, and how they close ranks when a branch is folded.

const byId = (id) => document.getElementById(id);
const drawing = byId("drawing");
const MARGIN = -drawing.viewBox.baseVal.x;
const GAP = Number(drawing.dataset.gap);
const REACH = Number(drawing.dataset.reach);

// In reading order, so a parent comes before its children.
const nodes = [...drawing.querySelectorAll(".node")].map((element) => {
  const card = element.querySelector(".card");
  return {
    element,
    id: Number(element.dataset.node),
    x: element.transform.baseVal[0].matrix.e,
    width: card.width.baseVal.value,
    height: card.height.baseVal.value,
  };
});
const nodeById = new Map(nodes.map((node) => [node.id, node]));
const root = nodes[0];
for (const node of nodes) {
  node.children = node.element.dataset.children.split(" ").filter(Boolean).map((id) => nodeById.get(Number(id)));
  for (const child of node.children) child.parent = node;
}
for (const line of drawing.querySelectorAll("[data-trunk]")) nodeById.get(Number(line.dataset.trunk)).trunk = line;

const isOpen = (node) => node.children.length > 0 && !node.folded;
const shownNodes = () => nodes.filter((node) => node.shown);
const nodeAt = (target) => nodeById.get(Number(target.closest(".node")?.dataset.node));

// The rule of layout.py, with a folded node as a leaf. Returns where the next card may start.
function place(node, top) {
  node.shown = true;
  if (!isOpen(node)) {
    node.y = top + node.height / 2;
    return top + node.height + GAP;
  }
  const bottom = node.children.reduce((next, child) => place(child, next), top);
  const [first, last] = [node.children[0].y, node.children.at(-1).y];
  node.y = Math.min((first + last) / 2, first + REACH);
  node.trunk.setAttribute("y1", first);
  node.trunk.setAttribute("y2", last);
  return bottom;
}

function arrange() {
  for (const node of nodes) node.shown = false;
  const height = place(root, 0) - GAP;
  for (const node of nodes) {
    node.element.classList.toggle("hidden", !node.shown);
    node.trunk?.classList.toggle("hidden", !node.shown || !isOpen(node));
    if (node.trunk) node.element.setAttribute("aria-expanded", isOpen(node));
    if (node.shown) node.element.setAttribute("transform", `translate(${node.x} ${node.y - node.height / 2})`);
  }
  const width = Math.max(...shownNodes().map((node) => node.x + node.width));
  drawing.setAttribute("viewBox", [-MARGIN, -MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(" "));
}
