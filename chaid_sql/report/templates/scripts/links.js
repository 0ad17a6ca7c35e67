// Links to nodes. Following one is a step in the browser's history, so Back returns to the link.

function showNode(id) {
  treeView.goTo(id);
  document.querySelector(".explorer").scrollIntoView();
}

function returnToLink({ section, node }) {
  const link = byId(section).querySelector(`[data-show="${node}"]`);
  if (!link) return;
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-show]");
  if (!link) return;
  const node = Number(link.dataset.show);
  history.replaceState({ link: { section: link.closest("section").id, node } }, "");
  history.pushState({ node }, "");
  showNode(node);
});

addEventListener("popstate", ({ state }) => {
  if (state?.link) {
    history.replaceState(null, "");
    // The browser first puts back the scroll position that the page had.
    requestAnimationFrame(() => returnToLink(state.link));
  } else if (state) {
    showNode(state.node);
  }
});
