// The frame around a drawing. Zoom resizes the drawing, and panning is the frame's own scrolling.

class Viewport {
  scale = 1;
  #grip = null;

  constructor(element) {
    this.element = element;
    // A pinch on a trackpad arrives as Ctrl and the wheel. The wheel alone scrolls.
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomTo(this.scale * Math.exp(-event.deltaY / 400), event);
    }, { passive: false });
    element.addEventListener("pointerdown", (event) => this.#hold(event));
    element.addEventListener("pointermove", (event) => this.#drag(event));
    addEventListener("pointerup", () => (this.#grip = null));
  }

  get drawing() {
    return this.element.firstElementChild;
  }

  get scaleToFitWidth() {
    return Math.min(1, (this.element.clientWidth - 1) / this.drawing.viewBox.baseVal.width);
  }

  get scaleToFit() {
    return Math.min(this.scaleToFitWidth, (this.element.clientHeight - 1) / this.drawing.viewBox.baseVal.height);
  }

  resize() {
    const { width, height } = this.drawing.viewBox.baseVal;
    this.drawing.setAttribute("width", width * this.scale);
    this.drawing.setAttribute("height", height * this.scale);
  }

  // Keeps the drawing still under a point of the screen: by default, the frame's middle.
  zoomTo(wanted, point) {
    const frame = this.element.getBoundingClientRect();
    const { x, y } = point ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
    const before = this.drawing.getBoundingClientRect();
    const factor = Math.min(Math.max(wanted, 0.02), 3) / this.scale;
    this.scale *= factor;
    this.resize();
    const after = this.drawing.getBoundingClientRect();
    this.element.scrollBy(after.x + (x - before.x) * factor - x, after.y + (y - before.y) * factor - y);
  }

  // Scrolls the frame, and never the page, to put a shape in its middle.
  centre(shape) {
    const frame = this.element.getBoundingClientRect();
    const box = shape.getBoundingClientRect();
    const across = box.x + box.width / 2 - frame.x - this.element.clientWidth / 2;
    const down = box.y + box.height / 2 - frame.y - this.element.clientHeight / 2;
    this.element.scrollBy(across, down);
  }

  holds(shape) {
    const frame = this.element.getBoundingClientRect();
    const box = shape.getBoundingClientRect();
    const [right, bottom] = [frame.x + this.element.clientWidth, frame.y + this.element.clientHeight];
    return box.left >= frame.left && box.top >= frame.top && box.right <= right && box.bottom <= bottom;
  }

  #hold(event) {
    if (event.pointerType !== "mouse" || event.target === this.element) return;
    this.#grip = { x: event.x, y: event.y, left: this.element.scrollLeft, top: this.element.scrollTop };
  }

  #drag(event) {
    const grip = this.#grip;
    if (!grip || event.buttons !== 1) return;
    // Capturing the pointer keeps the end of a drag from counting as a click on a card.
    if (Math.hypot(event.x - grip.x, event.y - grip.y) > 4) this.element.setPointerCapture(event.pointerId);
    this.element.scrollTo(grip.left + grip.x - event.x, grip.top + grip.y - event.y);
  }
}
