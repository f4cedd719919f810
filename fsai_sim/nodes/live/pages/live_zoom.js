// Zoom and pan for one of the live view's pictures: the wheel, a drag, or the buttons in its corner.
const LEAST_ZOOM = 0.25, MOST_ZOOM = 64, ZOOM_STEP = 1.5, WHEEL_PIXELS_TO_DOUBLE = 300, LEAST_DRAG_PIXELS = 4;

class Zoom {
  factor = 1;
  offset = [0, 0];  // metres right of and above the picture's usual centre, so it moves with a followed car
  pixel = 0;  // metres, as last drawn

  constructor(canvas, redraw) {
    Object.assign(this, { canvas, redraw });
    canvas.addEventListener("wheel", (wheel) => {
      wheel.preventDefault();
      const pixels = wheel.deltaY * (wheel.deltaMode ? 30 : 1);
      this.zoom(2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE), wheel.offsetX - canvas.clientWidth / 2, wheel.offsetY - canvas.clientHeight / 2);
    }, { passive: false });
    canvas.onpointerdown = (press) => this.beginDrag(press);
    canvas.onlostpointercapture = () => { canvas.onpointermove = null; };
    // A click leaves the focus where it was, so that Space does not press the button again.
    const button = (words, title, onclick) =>
      element("button", { title, ariaLabel: title, onclick, onmousedown: (press) => press.preventDefault() }, words);
    canvas.after(element("div", { className: "zoom" },
      button("+", "Zoom in", () => this.zoom(ZOOM_STEP)),
      button("−", "Zoom out", () => this.zoom(1 / ZOOM_STEP)),
      button("Fit", "Fit the picture", () => this.fit())));
    new ResizeObserver(redraw).observe(canvas);
  }

  /** What is so many pixels right of and below the centre stays where it is. */
  zoom(by, right = 0, down = 0) {
    const factor = Math.min(Math.max(this.factor * by, LEAST_ZOOM), MOST_ZOOM);
    this.pan(-right, -down);
    Object.assign(this, { factor, pixel: this.pixel * this.factor / factor });
    this.pan(right, down);
  }

  pan(right, down) {
    this.offset = [this.offset[0] - right * this.pixel, this.offset[1] + down * this.pixel];
    this.redraw();
  }

  fit() {
    Object.assign(this, { factor: 1, offset: [0, 0] });
    this.redraw();
  }

  beginDrag(press) {
    if (press.button) return;
    let last = press;
    this.wasDragged = false;
    this.canvas.setPointerCapture(press.pointerId);
    this.canvas.onpointermove = (move) => {
      const right = move.clientX - last.clientX, down = move.clientY - last.clientY;
      if (!(this.wasDragged ||= Math.hypot(right, down) >= LEAST_DRAG_PIXELS)) return;
      last = move;
      this.pan(right, down);
    };
  }

  /** Changes a scene on which nothing is drawn yet, and returns it. */
  apply(scene) {
    const { factor, offset: [right, up] } = this, { pen, centre: [x, y, yaw] } = scene;
    scene.centre = [x + right * Math.cos(yaw) - up * Math.sin(yaw), y + right * Math.sin(yaw) + up * Math.cos(yaw), yaw];
    this.pixel = scene.pixel /= factor;
    pen.translate(x, y);
    pen.scale(factor, factor);
    pen.translate(-scene.centre[0], -scene.centre[1]);
    return scene;
  }
}

const zooms = Object.fromEntries(["close", "track"].map((id) => [id, new Zoom(byId(id), () => redraw())]));
