// The class picker. Whatever depends on the class was drawn for each one, and is kept compressed.

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function showView({ sections, drawing, facts }) {
  for (const part of document.querySelectorAll("[data-redrawn]")) part.innerHTML = sections[part.dataset.redrawn];
  details.facts = facts;
  treeView.load(drawing, described, { keepFolds: true });
}

const picker = byId("focus");
if (picker) {
  const views = unpacked(byId("views").textContent);
  picker.addEventListener("change", async () => showView((await views)[picker.selectedIndex]));
}
