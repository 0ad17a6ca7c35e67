// The cards of a drawing as a tree, and how they close ranks when a branch is folded.

const GAP = {{ GAP }};
const REACH = {{ REACH }};
const TWIG = {{ TWIG }};

class FoldingTree {
  constructor(drawing) {
    this.drawing = drawing;
    this.margin = -drawing.viewBox.baseVal.x;
    // In reading order, so a parent comes before its children.
    this.nodes = [...drawing.querySelectorAll(".node")].map((element) => {
      const card = element.querySelector(".card");
      return {
        element,
        id: Number(element.dataset.node),
        depth: Number(element.getAttribute("aria-level")) - 1,
        x: element.transform.baseVal[0].matrix.e,
        width: card.width.baseVal.value,
        height: card.height.baseVal.value,
      };
    });
    this.root = this.nodes[0];
    this.byId = new Map(this.nodes.map((node) => [node.id, node]));
    for (const node of this.nodes) {
      node.children = node.element.dataset.children.split(" ").filter(Boolean).map((id) => this.byId.get(Number(id)));
      for (const child of node.children) child.parent = node;
    }
    for (const line of drawing.querySelectorAll("[data-link]")) this.byId.get(Number(line.dataset.link)).link = line;
  }

  get shown() {
    return this.nodes.filter((node) => node.shown);
  }

  isOpen(node) {
    return node.children.length > 0 && !node.folded;
  }

  nodeAt(target) {
    return this.byId.get(Number(target.closest(".node")?.dataset.node));
  }

  foldFrom(depth) {
    for (const node of this.nodes) node.folded = node.depth >= depth;
  }

  // Nodes are matched by their place in the tree, since an edit renumbers them.
  foldLike(other) {
    const copy = (from, to) => {
      to.folded = from.folded && from.children.length > 0;
      to.children.forEach((child, at) => from.children[at] && copy(from.children[at], child));
    };
    copy(other.root, this.root);
  }

  unfoldAbove(node) {
    for (let above = node.parent; above; above = above.parent) above.folded = false;
  }

  arrange() {
    for (const node of this.nodes) node.shown = false;
    const height = this.#place(this.root, 0) - GAP;
    for (const node of this.nodes) {
      node.element.classList.toggle("hidden", !node.shown);
      node.link?.classList.toggle("hidden", !node.shown);
      if (node.children.length) node.element.setAttribute("aria-expanded", this.isOpen(node));
      if (node.shown) this.#move(node);
    }
    const width = Math.max(...this.shown.map((node) => node.x + node.width));
    const box = [-this.margin, -this.margin, width + 2 * this.margin, height + 2 * this.margin];
    this.drawing.setAttribute("viewBox", box.join(" "));
  }

  // The rule of layout.py, with a folded node as a leaf. Returns where the next card may start.
  #place(node, top) {
    node.shown = true;
    node.middle = top + node.height / 2;
    if (!this.isOpen(node)) return top + node.height + GAP;
    const bottom = node.children.reduce((next, child) => this.#place(child, next), top);
    const [first, last] = [node.children[0].middle, node.children.at(-1).middle];
    node.middle = Math.max(node.middle, Math.min((first + last) / 2, first + REACH));
    return Math.max(bottom, node.middle + node.height / 2 + GAP);
  }

  #move(node) {
    const { x, middle, parent } = node;
    node.element.setAttribute("transform", `translate(${x} ${middle - node.height / 2})`);
    if (!parent) return;
    const points = [[parent.x + parent.width, parent.middle], [x - TWIG, parent.middle], [x - TWIG, middle], [x, middle]];
    node.link.setAttribute("points", points.join(" "));
  }
}
