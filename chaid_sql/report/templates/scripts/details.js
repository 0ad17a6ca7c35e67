// The panel about the chosen node. Text from the data is only ever added as text.

const byId = (id) => document.getElementById(id);
const details = JSON.parse(byId("node-details").textContent);
let described;

function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

// Fills a part of the panel. A part with nothing to say is hidden, with its heading.
function fill(part, content) {
  const element = byId(`details-${part}`);
  element.replaceChildren(...content);
  (element.closest(".optional") ?? element).hidden = content.length === 0;
}

function describe(id) {
  const about = details.nodes[id];
  for (const part of ["heading", "sql", "outcome"]) fill(part, [about[part]]);
  fill("rule", about.rule.map((step, at) => make("li", "", at ? make("i", "", "and ") : "", step)));
  fill("facts", details.facts[id].map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value))));
  fill("warnings", about.warnings.map((warning) => make("li", "warning", warning)));
  fill("candidates", about.candidates.map(({ predictor, evidence, chosen }) =>
    make("li", chosen ? "chosen" : "", predictor, make("small", "", evidence))));
  fill("classes", about.classes.map(([name, cases, share]) =>
    make("tr", "", make("td", "", name), make("td", "number", cases), make("td", "number", share))));
  byId("copy").textContent = "Copy";
  if (id !== described) byId("details").scrollTop = byId("details-sql").scrollTop = 0;
  described = id;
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

const treeView = new TreeView(byId("tree"), { onChoose: describe });
