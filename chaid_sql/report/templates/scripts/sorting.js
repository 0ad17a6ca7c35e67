// Sort the segments by a column: figures from the highest, words from A, and the other way on a second click.

const alphabet = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumber = heading.classList.contains("number");
  const was = heading.getAttribute("aria-sort");
  const sign = (was ? was === "ascending" : isNumber) ? -1 : 1;
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: isNumber ? Number(cell.dataset.value) : cell.textContent.trim() };
  });
  // An empty segment has no rate, and goes last either way.
  rows.sort(({ key: a }, { key: b }) =>
    isNumber ? Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) : sign * alphabet.compare(a, b));
  body.append(...rows.map(({ row }) => row));
  for (const each of heading.parentNode.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest(".sortable thead th:not(.interval)");
  if (heading) sortBy(heading);
});
