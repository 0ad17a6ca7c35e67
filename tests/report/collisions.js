// Lists whatever, as the browser really draws it, overlaps a neighbour or leaves its frame.
(selector) => {
  const found = [];
  const inside = (a, b) => a.left >= b.left - 0.5 && a.right <= b.right + 0.5 && a.top >= b.top - 0.5 && a.bottom <= b.bottom + 0.5;
  // A line of text has blank space above and below its letters.
  const meet = (a, b, slack) => a.left < b.right && b.left < a.right && a.top < b.bottom - slack && b.top < a.bottom - slack;
  const check = (elements, frame, slack) => {
    const boxes = [...elements].map((each) => [each.textContent || each.parentNode.dataset.node, each.getBoundingClientRect()]);
    boxes.forEach(([name, box], at) => {
      if (!inside(box, frame.getBoundingClientRect())) found.push(`${name} is cut off`);
      for (const [other, its] of boxes.slice(at + 1)) if (meet(box, its, slack)) found.push(`${name} meets ${other}`);
    });
  };
  for (const picture of document.querySelectorAll(selector)) {
    const nodes = [...picture.querySelectorAll(".node:not(.hidden)")];
    const cards = nodes.map((node) => node.querySelector(".card"));
    check([...cards, ...picture.querySelectorAll("text:not(.node text)")], picture, 0);
    nodes.forEach((node, at) => check(node.querySelectorAll("text"), cards[at], 2));
  }
  return found;
}
