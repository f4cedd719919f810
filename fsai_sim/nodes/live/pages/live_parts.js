// The live view's lists and switches. Whatever comes from the run goes in as text, never as markup.
const LONGEST_GLIDE_S = 0.7;
const spaced = (name) => name.toLowerCase().replaceAll("_", " ");

/** Each row is a name, a value, and perhaps a class and a remark. */
const termsOf = (rows) => rows.map(([name, value, className = "", remark]) => element("div", {},
  element("dt", {}, name), element("dd", { className }, value), ...remark ? [element("small", {}, remark)] : []));

/** A legend's entry begins with its symbol. Only that is painted, so the words can always be read. */
function legendEntry(words, ...paints) {
  const [symbol, ...name] = words.split(" ");
  return [...paints.map((paint) => element("b", { style: `color: ${paint}` }, symbol)), ` ${name.join(" ")}`];
}

/** The legend's entries for what is always drawn. Each is its words and its paints. */
function showKey(entries) {
  fill("key", entries.filter(Boolean), (shown) => shown.map((entry) => element("span", {}, ...legendEntry(...entry))));
}

/** Only on a change, so that its text can be selected. */
function fill(id, content, build = termsOf) {
  const target = byId(id), key = JSON.stringify(content);
  if (target.shown !== key) target.replaceChildren(...build(content));
  target.shown = key;
}

function showVerdict(headline, isGood, detail = "") {
  Object.assign(byId("verdict"), { hidden: !headline, className: isGood ? "good" : "bad" });
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
}

/** The legend's entries that switch their layers on and off. */
class Layers {
  constructor(redraw) {
    Object.assign(this, { redraw, buttons: {} });
    addEventListener("storage", redraw);  // another tab has switched one
  }

  isOn(words, ...paints) {
    const key = `layer ${words}`, isOn = localStorage[key] !== "off";
    const button = this.buttons[words] ??= byId("layers").appendChild(element("button", {
      onclick: () => { localStorage[key] = localStorage[key] === "off" ? "on" : "off"; this.redraw(); },
    }, ...legendEntry(words, ...paints)));
    button.ariaPressed = String(isOn);
    return isOn;
  }
}

/** The last few seconds of a car's poses: what it senses is drawn from where it then was. */
class RecentPoses {
  samples = { t: [], x: [], y: [], yaw: [], steer: [] };

  add(sample) {
    const { samples } = this, isReset = sample.t < samples.t.at(-1);
    for (const key in samples) samples[key] = [...isReset ? [] : samples[key].slice(-100), sample[key]];
  }

  /** Null for a time before them. One without a stamp counts as now. */
  at(time) {
    const { t } = this.samples;
    return time && time < t[0] - 0.3 ? null : poseAt(this.samples, time || t.at(-1));
  }
}

/** Poses come ten times a second, so the time that is drawn glides from each to the next. */
class Glide {
  arrivedAt = performance.now();

  to(time) {
    if (time === this.last) return;
    const now = performance.now(), from = this.time, follows = time > from && time - from < LONGEST_GLIDE_S;
    Object.assign(this, { from: follows ? from : time, last: time, lasts: Math.min(1.2 * (now - this.arrivedAt), 250), arrivedAt: now });
  }

  get stillForMs() { return performance.now() - this.arrivedAt; }

  get isMoving() { return this.time < this.last; }

  get time() { return Math.min(this.from + (this.last - this.from) * this.stillForMs / (this.lasts || 1), this.last); }
}
