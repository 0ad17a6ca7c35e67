// The page's controls. The server holds the tree and writes the HTML, so a reload loses nothing.

import { fetchJson, send, untilIdle, withProgress } from "./requests.js";
import { enableRegrouping } from "./regrouping.js";
import { TreeView } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const panel = byId("panel");
const view = new TreeView(byId("tree"), { onChoose: choose });

// What the server last said of the tree. Its version goes with each request, because edits renumber the nodes.
let state = null;
let chosen = Number(location.hash.slice(1)) || 0;
// Each part of the panel, with the version and node that it shows.
const shown = { node: "", predictors: "" };
const loading = new Set();
let isEditing = false;

function show(next) {
  if (next.version !== state?.version) {
    state = next;
    for (const part of ["legend", "figures"]) byId(part).innerHTML = next[part];
    byId("python-code").textContent = next.python;
    for (const name of ["undo", "redo"]) {
      byId(name).ariaDisabled = !next[name];
      byId(name).title = next[name] ? `${byId(name).textContent}: ${next[name]}` : `Nothing to ${name}`;
    }
    if (byId("focus")) byId("focus").value = next.focus;
    view.load(next.drawing, chosen);
  }
  state = next;
  byId("status").textContent = next.status;
}

function choose(id) {
  if (id !== chosen) panel.scrollTo(0, 0);
  chosen = id;
  history.replaceState(null, "", `#${id}`);
  loadPart("node");
  loadPart("predictors");
}

// One request at a time for each part: nodes that were only passed through cost no query.
async function loadPart(name) {
  if (loading.has(name)) return;
  const part = byId(name);
  const wanted = () => `${name}/${state.version}/${chosen}`;
  loading.add(name);
  part.ariaBusy = true;
  while (shown[name] !== wanted()) {
    const path = wanted();
    const html = await withProgress(send(path)).then((response) => response.text(), (refusal) => refusal);
    if (path !== wanted()) continue;
    shown[name] = path;
    if (typeof html === "string") replaceKeepingFocus(part, html);
    else offerRetry(part, html);
  }
  part.ariaBusy = false;
  loading.delete(name);
}

// Controls that stand for the same thing before and after have the same id.
function replaceKeepingFocus(part, html) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  part.innerHTML = html;
  for (const details of part.querySelectorAll("details")) details.open = sessionStorage.getItem(details.id) === "true";
  if (!focused) return;
  (byId(focused.id) ?? part).focus({ preventScroll: true });
}

function offerRetry(part, refusal) {
  part.replaceChildren(byId("retry").content.cloneNode(true));
  part.querySelector("p").textContent = refusal.message;
  part.querySelector("button").addEventListener("click", () => {
    shown[part.id] = "";
    loadPart(part.id);
  });
  if (refusal.isStale) reporting(refresh);
}

const refresh = async () => show(await fetchJson("state"));

async function reporting(action) {
  try {
    await action();
  } catch (refusal) {
    byId("problem-text").textContent = refusal.message;
    byId("problem").hidden = false;
    if (refusal.isStale) await refresh();
  }
}

async function change(path, body) {
  if (isEditing) return;
  isEditing = true;
  byId("problem").hidden = true;
  await reporting(async () => {
    const next = await withProgress(fetchJson(path, body));
    if (next.version !== state.version) chosen = next.touched_node ?? chosen;
    show(next);
  });
  isEditing = false;
}

// A control edits the node that it was written for, which is not yet the chosen one while the panel loads.
function edit(control, request) {
  const { version, node } = control.closest("[data-version]").dataset;
  return change(`edit/${version}`, { node: Number(node), ...request });
}

const travel = (way) => state[way] && change(`${way}/${state.version}`, {});

async function save() {
  if (byId("save").dataset.download) byId("export-json").click();
  else await change("save", {});
}

const fetchFile = async (link) => (await withProgress(send(link.getAttribute("href")))).blob();

function download(file, name) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  byId("status").textContent = `Downloaded ${name}`;
}

async function copyPython() {
  await navigator.clipboard.writeText(state.python);
  byId("python-status").textContent = "Copied.";
}

// The page keeps a copy of the tree, so that it can still be downloaded once the server has gone.
async function finish() {
  const link = byId("export-json");
  const file = await fetchFile(link);
  await send("finish", {});
  byId("last-download")?.addEventListener("click", () => download(file, link.download));
  byId("finished").showModal();
}

const BUTTONS = {
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  save,
  python: () => {
    byId("python-status").textContent = "";
    byId("python-dialog").showModal();
  },
  "python-copy": copyPython,
  "python-close": () => byId("python-dialog").close(),
  finish,
  cancel: () => send("cancel", {}),
  "problem-close": () => (byId("problem").hidden = true),
};
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", () => reporting(action));

byId("exports").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  byId("exports").hidePopover();
  reporting(async () => download(await fetchFile(link), link.download));
});

panel.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-edit]");
  if (button) edit(button, JSON.parse(button.dataset.edit));
});

panel.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "naming") edit(event.target, { action: "rename", name: byId("name").value });
});

byId("focus")?.addEventListener("change", ({ target }) => {
  change(`edit/${state.version}`, { action: "focus", classes: target.value.split(",").map(Number) });
});

// What the user has opened stays open from node to node.
panel.addEventListener("toggle", ({ target }) => sessionStorage.setItem(target.id, target.open), { capture: true });

enableRegrouping(panel, edit);

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey)) return;
  const isTyping = event.target.matches("input[type=text]") && event.target.value !== event.target.defaultValue;
  const shortcuts = isTyping ? { s: "save" } : { s: "save", y: "redo", z: event.shiftKey ? "redo" : "undo" };
  const name = shortcuts[event.key.toLowerCase()];
  if (!name) return;
  event.preventDefault();
  reporting(BUTTONS[name]);
});

// Another tab may have edited the tree, and an edit may have been running when this page was loaded.
addEventListener("focus", () => refresh().catch(() => {}));
await reporting(async () => {
  await refresh();
  await withProgress(untilIdle());
  await refresh();
});
