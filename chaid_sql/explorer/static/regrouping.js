// The editor of a split: moving categories between groups, and setting breaks.

export function enableRegrouping(panel, edit) {
  const ticked = () => [...panel.querySelectorAll(".category input:checked")].map((box) => Number(box.value));
  let dragged = [];

  // The focus follows what was moved, as the button that moved it goes away.
  function move(categories, group) {
    panel.querySelector(`#category-${categories[0]}`).focus({ preventScroll: true });
    edit(group, { action: "move", categories, to: Number(group.dataset.group) });
  }

  function setBreaks(form) {
    const breaks = [...form.querySelectorAll("input")].map((input) => input.value.trim()).filter(Boolean);
    edit(form, { action: "breaks", breaks });
  }

  panel.addEventListener("click", ({ target }) => {
    if (target.matches(".move-here")) move(ticked(), target.closest("[data-group]"));
    if (target.matches(".remove-break")) {
      target.parentElement.querySelector("input").value = "";
      setBreaks(target.form);
    }
  });

  panel.addEventListener("submit", ({ target }) => {
    if (target.id === "breaks") setBreaks(target);
  });

  panel.addEventListener("change", ({ target }) => {
    if (target.id === "missing-with") edit(target, { action: "missing", to: target.selectedIndex });
  });

  // Dragging a ticked category takes the other ticked ones along.
  panel.addEventListener("dragstart", (event) => {
    const box = event.target.closest?.(".category")?.querySelector("input");
    dragged = !box ? [] : box.checked ? ticked() : [Number(box.value)];
  });

  function markDropTarget(group) {
    for (const each of panel.querySelectorAll("[data-group]")) each.classList.toggle("over", each === group);
  }

  panel.addEventListener("dragover", (event) => {
    const group = dragged.length ? event.target.closest("[data-group]") : null;
    markDropTarget(group);
    if (group) event.preventDefault();
  });

  panel.addEventListener("drop", (event) => {
    const group = event.target.closest("[data-group]");
    if (!group || !dragged.length) return;
    event.preventDefault();
    move(dragged, group);
  });

  panel.addEventListener("dragend", () => {
    dragged = [];
    markDropTarget(null);
  });
}
