// A browser would cut a tall drawing through its cards. Print it, as it is folded, in strips of whole cards.

const IS_WIDE = byId("tree").classList.contains("wide");
// The room on a page, in pixels, that both A4 and Letter have. The first strip leaves some for the heading and key.
const PAGE = IS_WIDE ? { width: 940, height: 660 } : { width: 680, height: 930 };
const ROOM_UNDER_SUMMARY = 520;
const PRINT_SCALE = 0.75;
const laterSections = [...document.querySelectorAll("#tree ~ section")];

const topOf = (node) => node.y - node.height / 2;
const bottomOf = (node) => node.y + node.height / 2;

function strip(cards, width, shrink) {
  const top = topOf(cards[0]) - GAP / 2;
  const height = Math.max(...cards.map(bottomOf)) + GAP / 2 - top;
  const sheet = drawing.cloneNode(false);
  sheet.removeAttribute("id");
  sheet.setAttribute("viewBox", [-MARGIN, top, width, height].join(" "));
  sheet.setAttribute("width", width * shrink);
  sheet.setAttribute("height", height * shrink);
  sheet.append(drawing.querySelector(".trunks").cloneNode(true), ...cards.map((node) => node.element.cloneNode(true)));
  return sheet;
}

addEventListener("beforeprint", () => {
  const width = drawing.viewBox.baseVal.width;
  const shrink = Math.min(PRINT_SCALE, PAGE.width / width);
  const heading = 70 + 16 * Math.ceil(byId("tree").querySelector(".key").textContent.length / 110);
  const strips = [];
  for (const node of shownNodes().sort((a, b) => topOf(a) - topOf(b))) {
    const room = PAGE.height - (strips.length === 1 ? heading : 0);
    const last = strips.at(-1);
    if (last && (bottomOf(node) - topOf(last[0]) + GAP) * shrink <= room) last.push(node);
    else strips.push([node]);
  }
  byId("sheets").replaceChildren(...strips.map((cards) => strip(cards, width, shrink)));
  // A tree that needs pages of its own goes last. The other sections move, so that it keeps its scroll position.
  if (IS_WIDE || drawing.viewBox.baseVal.height * shrink > ROOM_UNDER_SUMMARY) byId("tree").before(...laterSections);
});

addEventListener("afterprint", () => {
  byId("sheets").replaceChildren();
  byId("tree").after(...laterSections);
});
