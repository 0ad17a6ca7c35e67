const treeView = new TreeView(byId("tree"), { onChoose: describe });
for (const button of document.querySelectorAll("[data-show]")) {
  button.addEventListener("click", () => {
    treeView.goTo(Number(button.dataset.show));
    byId("tree").scrollIntoView();
  });
}
