// What every replay shares: the clock with its controls, and a canvas measured in metres.
const byId = (id) => document.getElementById(id);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

/** The last index whose value is at most `wanted`, in a rising list; 0 before the first. */
function indexAt(values, wanted) {
  let low = 0, high = values.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (values[middle] <= wanted) low = middle; else high = middle - 1;
  }
  return low;
}

/** The pose between the samples of `t`, `x`, `y` and `yaw`. */
function poseAt({ t, x, y, yaw }, time) {
  const i = indexAt(t, time), j = Math.min(i + 1, t.length - 1);
  const share = j > i ? Math.min(Math.max((time - t[i]) / (t[j] - t[i]), 0), 1) : 0;
  const turn = Math.atan2(Math.sin(yaw[j] - yaw[i]), Math.cos(yaw[j] - yaw[i]));
  return [x[i] + share * (x[j] - x[i]), y[i] + share * (y[j] - y[i]), yaw[i] + share * turn];
}

class Player {
  constructor(draw) {
    Object.assign(this, { draw, time: 0, playing: false });
    byId("scrub").oninput = (event) => this.seek(+event.target.value);
    byId("play").onclick = () => this.play(!this.playing);
    addEventListener("resize", () => this.seek(this.time));
  }

  span(first, last) {
    Object.assign(this, { first, last });
    Object.assign(byId("scrub"), { min: first, max: last });
  }

  seek(time) {
    this.time = byId("scrub").value = Math.min(Math.max(time, this.first), this.last);
    byId("clock").value = `${this.time.toFixed(2)} s`;
    this.draw(this.time);
  }

  play(on) {
    cancelAnimationFrame(this.request);
    this.playing = on;
    byId("play").textContent = on ? "Pause" : "Play";
    if (!on) return;
    if (this.time >= this.last) this.seek(this.first);
    let before;
    const frame = (now) => {
      this.seek(this.time + (now - (before ?? now)) / 1000 * byId("pace").value);
      before = now;
      if (this.time >= this.last) this.play(false); else this.request = requestAnimationFrame(frame);
    };
    this.request = requestAnimationFrame(frame);
  }
}

class Scene {
  /** `centre` is a pose; its heading points right. */
  constructor(canvas, centre, widthM, heightM) {
    const { clientWidth: width, clientHeight: height } = canvas;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const scale = Math.min(width / widthM, height / heightM), pen = canvas.getContext("2d");
    Object.assign(this, { pen, centre, width, height, pixel: 1 / scale });
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineCap = pen.lineJoin = "round";
    this.screen = pen.getTransform();
    pen.translate(width / 2, height / 2);
    pen.scale(scale, -scale);
    pen.rotate(-centre[2]);
    pen.translate(-centre[0], -centre[1]);
  }

  static around(canvas, points) {
    const [[left, right], [low, high]] = [0, 1].map((axis) => points.reduce(
      ([least, most], point) => [Math.min(least, point[axis]), Math.max(most, point[axis])],
      [Infinity, -Infinity]));
    const centre = [(left + right) / 2, (low + high) / 2, 0];
    return new Scene(canvas, centre, (right - left) * 1.08 + 6, (high - low) * 1.2 + 6);
  }

  /** Where a click landed, in a scene that is not turned. */
  pointOf({ offsetX, offsetY }) {
    const { centre, pixel, width, height } = this;
    return [centre[0] + (offsetX - width / 2) * pixel, centre[1] - (offsetY - height / 2) * pixel];
  }

  within([x, y, yaw], draw) {
    this.pen.save();
    this.pen.translate(x, y);
    this.pen.rotate(yaw);
    draw();
    this.pen.restore();
  }

  /** Each path is a list of points. */
  lines(paths, paint, pixels) {
    const { pen } = this;
    pen.beginPath();
    for (const path of paths) path.forEach(([x, y], i) => i ? pen.lineTo(x, y) : pen.moveTo(x, y));
    Object.assign(pen, { strokeStyle: paint, lineWidth: pixels * this.pixel });
    pen.stroke();
  }

  segments(rows, paint, pixels) {
    this.lines(rows.map((row) => [row.slice(0, 2), row.slice(2)]), paint, pixels);
  }

  circle([x, y], pixels, paint, filled = true) {
    const { pen } = this;
    pen.beginPath();
    pen.arc(x, y, pixels * this.pixel, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: paint, strokeStyle: paint, lineWidth: 1.6 * this.pixel });
    if (filled) pen.fill(); else pen.stroke();
  }

  box([nose, tail, side], paint) {
    this.pen.fillStyle = paint;
    this.pen.fillRect(-tail, -side, nose + tail, 2 * side);
  }

  /** In pixels from the top left corner. */
  text(words, x, y, paint = "#e8ecf2", size = 16) {
    const { pen } = this;
    pen.save();
    pen.setTransform(this.screen);
    Object.assign(pen, { fillStyle: paint, font: `${size}px system-ui, sans-serif` });
    pen.fillText(words, x, y);
    const end = x + pen.measureText(words).width;
    pen.restore();
    return end;
  }

  /** Centred on a point of a scene that is not turned. */
  label(words, [x, y], paint) {
    const { centre, pixel, width, height } = this;
    this.pen.textAlign = "center";
    this.text(words, width / 2 + (x - centre[0]) / pixel, height / 2 - (y - centre[1]) / pixel + 5, paint, 14);
    this.pen.textAlign = "start";
  }

  legend(entries) {
    entries.reduce((x, [words, paint]) => this.text(words, x, this.height - 10, paint, this.width < 600 ? 13 : 15) + 12, 12);
  }
}
