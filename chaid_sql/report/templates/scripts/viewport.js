// Zoom resizes the drawing, and panning is the viewport's own scrolling.

const viewport = byId("viewport");
const LEGIBLE_SCALE = 0.75;
let scale = 1;

function resize() {
  drawing.setAttribute("width", drawing.viewBox.baseVal.width * scale);
  drawing.setAttribute("height", drawing.viewBox.baseVal.height * scale);
}

// Keeps the drawing still under a point of the screen: by default, the viewport's middle.
function zoomTo(wanted, point) {
  const frame = viewport.getBoundingClientRect();
  const { x, y } = point ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
  const before = drawing.getBoundingClientRect();
  const factor = Math.min(Math.max(wanted, 0.02), 3) / scale;
  scale *= factor;
  resize();
  const after = drawing.getBoundingClientRect();
  viewport.scrollBy(after.x + (x - before.x) * factor - x, after.y + (y - before.y) * factor - y);
}

const fittingWidth = () => Math.min(1, (viewport.clientWidth - 1) / drawing.viewBox.baseVal.width);
const zoomIn = () => zoomTo(scale * 1.25);
const zoomOut = () => zoomTo(scale / 1.25);
const zoomToFit = () => zoomTo(Math.min(fittingWidth(), (viewport.clientHeight - 1) / drawing.viewBox.baseVal.height));

byId("zoom-in").addEventListener("click", zoomIn);
byId("zoom-out").addEventListener("click", zoomOut);
byId("zoom-fit").addEventListener("click", zoomToFit);

// A pinch on a trackpad arrives as Ctrl and the wheel. The wheel alone scrolls.
viewport.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoomTo(scale * Math.exp(-event.deltaY / 400), event);
}, { passive: false });

let grip = null;
drawing.addEventListener("pointerdown", (event) => {
  if (event.pointerType === "mouse") grip = { x: event.x, y: event.y, left: viewport.scrollLeft, top: viewport.scrollTop };
});
addEventListener("pointerup", () => (grip = null));
viewport.addEventListener("pointermove", (event) => {
  if (!grip || event.buttons !== 1) return;
  // Capturing the pointer keeps the end of a drag from counting as a click on a card.
  if (Math.hypot(event.x - grip.x, event.y - grip.y) > 4) viewport.setPointerCapture(event.pointerId);
  viewport.scrollTo(grip.left + grip.x - event.x, grip.top + grip.y - event.y);
});
