// Choosing, folding and zooming a tree, by mouse and by the usual keys of a tree view.

// From this scale a card's small text can be read. From the other, its large figure can.
const LEGIBLE_SCALE = 0.85;
const OVERVIEW_SCALE = 0.3;

class TreeView {
  // `frame` holds the toolbar and the viewport. `onChoose` is called with the id of each node that is chosen.
  constructor(frame, { onChoose }) {
    this.onChoose = onChoose;
    this.viewport = new Viewport(frame.querySelector("#viewport"));
    const buttons = {
      "zoom-in": () => this.zoomBy(1.25),
      "zoom-out": () => this.zoomBy(0.8),
      "zoom-fit": () => this.fit(),
      reset: () => this.reset(),
      "fold-all": () => this.foldFrom(1),
      "unfold-all": () => this.foldFrom(Infinity),
    };
    for (const [id, action] of Object.entries(buttons)) frame.querySelector(`#${id}`).addEventListener("click", action);
    this.viewport.element.addEventListener("keydown", (event) => this.#press(event));
    this.viewport.element.addEventListener("click", (event) => this.#click(event));
    if (!this.viewport.drawing) return;
    this.tree = new FoldingTree(this.viewport.drawing);
    this.reset();
  }

  // Shows another drawing with the same zoom, scroll and folds. Unless `keepFolds`, the chosen node is opened and shown.
  load(markup, chosenId = this.chosen?.id, { keepFolds = false } = {}) {
    const frame = this.viewport.element;
    const { scrollLeft, scrollTop } = frame;
    const before = this.tree;
    const hadFocus = frame.contains(document.activeElement);
    frame.innerHTML = markup;
    this.tree = new FoldingTree(this.viewport.drawing);
    if (before) this.tree.foldLike(before);
    else this.reset();
    const chosen = this.tree.byId.get(chosenId) ?? this.tree.root;
    if (!keepFolds) {
      chosen.folded = false;
      this.tree.unfoldAbove(chosen);
    }
    this.#redraw(chosen);
    if (before) frame.scrollTo(scrollLeft, scrollTop);
    if (!keepFolds) this.#reveal();
    if (hadFocus) this.chosen.element.focus({ preventScroll: true });
  }

  // Chooses a node, and shows it at a size that can be read.
  goTo(id) {
    const node = this.tree.byId.get(id);
    if (!node) return;
    if (node.shown) {
      this.#choose(node);
    } else {
      this.tree.unfoldAbove(node);
      this.#redraw(node);
    }
    node.element.focus({ preventScroll: true });
    this.#makeLegible();
    this.#reveal();
  }

  reset() {
    this.tree.foldFrom(Infinity);
    this.#redraw(this.tree.root);
    this.viewport.zoomTo(Math.max(this.viewport.scaleToFitWidth, LEGIBLE_SCALE));
    this.viewport.element.scrollTo(0, 0);
    this.#reveal();
  }

  // A large tree would shrink to a sliver, so its deepest levels are folded, except on the way to the chosen node.
  fit() {
    let depth = Math.max(...this.tree.shown.map((node) => node.depth));
    while (this.viewport.scaleToFit < OVERVIEW_SCALE && depth > 1) {
      depth -= 1;
      for (const node of this.tree.nodes) node.folded ||= node.depth >= depth;
      this.tree.unfoldAbove(this.chosen);
      this.#redraw();
    }
    this.viewport.zoomTo(this.viewport.scaleToFit);
  }

  foldFrom(depth) {
    this.tree.foldFrom(depth);
    this.#redraw();
    this.#makeLegible();
    this.#reveal();
  }

  zoomBy(factor) {
    this.viewport.zoomTo(this.viewport.scale * factor);
  }

  #choose(node) {
    this.chosen?.element.setAttribute("tabindex", -1);
    this.chosen?.element.removeAttribute("aria-selected");
    node.element.setAttribute("tabindex", 0);
    node.element.setAttribute("aria-selected", true);
    if (node === this.chosen) return;
    this.chosen = node;
    this.onChoose(node.id);
  }

  // A chosen node that is folded away passes the choice to its nearest ancestor in view.
  #redraw(chosen = this.chosen) {
    this.tree.arrange();
    this.viewport.resize();
    while (!chosen.shown) chosen = chosen.parent;
    this.#choose(chosen);
  }

  #makeLegible() {
    if (this.viewport.scale < LEGIBLE_SCALE) this.viewport.zoomTo(LEGIBLE_SCALE);
  }

  #reveal() {
    if (!this.viewport.holds(this.chosen.element)) this.viewport.centre(this.chosen.element);
  }

  // Keeps the card where it was on the screen, as far as scrolling can.
  #toggle(node) {
    const before = node.middle;
    node.folded = this.tree.isOpen(node);
    this.#redraw(node);
    this.viewport.element.scrollBy(0, (node.middle - before) * this.viewport.scale);
    this.#reveal();
  }

  #click({ target }) {
    const node = this.tree?.nodeAt(target);
    if (!node) return;
    if (target.closest(".fold")) this.#toggle(node);
    else this.#choose(node);
  }

  #press(event) {
    if (!this.tree) return;
    const { chosen, tree } = this;
    const shown = tree.shown;
    const step = (by) => this.goTo(shown[shown.indexOf(chosen) + by]?.id);
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      ArrowRight: () => (tree.isOpen(chosen) ? this.goTo(chosen.children[0].id) : this.#toggle(chosen)),
      ArrowLeft: () => (tree.isOpen(chosen) ? this.#toggle(chosen) : this.goTo(chosen.parent?.id)),
      Home: () => this.goTo(tree.root.id),
      End: () => this.goTo(shown.at(-1).id),
      Enter: () => this.#toggle(chosen),
      " ": () => this.#toggle(chosen),
      "+": () => this.zoomBy(1.25),
      "=": () => this.zoomBy(1.25),
      "-": () => this.zoomBy(0.8),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
