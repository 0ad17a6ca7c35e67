// The panel about the chosen node. Text from the data is only ever added as text.

const byId = (id) => document.getElementById(id);
const details = JSON.parse(byId("node-details").textContent);

function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

function describe(id) {
  const about = details.nodes[id];
  const fill = (part, content) => byId(`details-${part}`)?.replaceChildren(...content);
  for (const part of ["heading", "sql", "outcome"]) fill(part, [about[part]]);
  fill("rule", about.rule.map((step, at) => make("li", "", at ? make("i", "", "and ") : "", step)));
  fill("facts", about.facts.map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
  fill("candidates", about.candidates.map(({ predictor, evidence, chosen }) =>
    make("li", chosen ? "chosen" : "", predictor, make("small", "", evidence))));
  fill("classes", details.classes.map((name, at) =>
    make("tr", "", make("td", "", name), make("td", "number", about.counts[at]), make("td", "number", about.shares[at]))));
  byId("copy").textContent = "Copy";
}

byId("copy").addEventListener("click", async () => {
  const sql = byId("details-sql");
  try {
    await navigator.clipboard.writeText(sql.textContent);
    byId("copy").textContent = "Copied";
  } catch {
    // A mail client's preview, for one, allows no clipboard.
    getSelection().selectAllChildren(sql);
    byId("copy").textContent = "Press Ctrl+C";
  }
});
