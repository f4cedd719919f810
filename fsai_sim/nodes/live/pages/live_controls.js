// What the live view sends: its buttons, a replay's seek bar, and the keys that drive the car.
const ANSWER_MS = 6000, REFUSAL_MS = 8000, KEYS_MS = 100;
const DRIVING_KEYS = { w: "w", arrowup: "w", s: "s", arrowdown: "s", a: "a", arrowleft: "a", d: "d", arrowright: "d", " ": " " };
const STRAIGHTEN = "x", STOP = " ";
let refusalTimer;

function showRefusal(text) {
  byId("refusal").textContent = text;
  clearTimeout(refusalTimer);
  if (text) refusalTimer = setTimeout(showRefusal, REFUSAL_MS, "");
}

/** Gives the refusal, or "". The server drops a request that was given up here. */
function ask(control) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(control) };
  return fetch("control", { ...options, keepalive: control.action === "keys", signal: AbortSignal.timeout(ANSWER_MS) })
    .then((response) => response.text()).catch(() => "the launch does not answer");
}

/** Follows the replay, except while it is held, and until the replay has come to the new place. */
class SeekBar {
  bar = byId("seek");

  constructor() {
    this.bar.onpointerdown = () => { this.isHeld = true; };
    for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => { this.isHeld = false; });
    this.bar.oninput = () => { this.movedAt = performance.now(); this.label(); };
  }

  show([at, length]) {
    this.bar.max = length;
    if (!this.isHeld && !(performance.now() - this.movedAt < 500)) this.bar.value = at;
    this.label();
  }

  label() {
    const seconds = (text) => Number(text).toFixed(1);
    Object.assign(byId("position"), { hidden: false, value: `${seconds(this.bar.value)} of ${seconds(this.bar.max)} s` });
  }
}

/**
 * Types for the keyboard node, as a terminal would: a held key repeats. From its first key until it
 * loses the focus it sends ten times a second, and the node stops the car when that ends.
 */
class DrivingKeys {
  held = new Set();
  typed = "";

  constructor(isOffered) {
    for (const name of ["keydown", "keyup"]) addEventListener(name, (event) => this.onKey(event, isOffered()), true);
    for (const name of ["blur", "pagehide"]) addEventListener(name, () => this.letGo());
    document.addEventListener("visibilitychange", () => this.letGo());
  }

  onKey(event, isOffered) {
    const key = DRIVING_KEYS[event.key.toLowerCase()], isDown = event.type === "keydown";
    if (key === STOP) event.preventDefault();  // or it would press the button that was last clicked
    if (event.key === "Meta") this.letGo();  // macOS reports no release while it is down
    if (!key || (isDown && (!isOffered || event.ctrlKey || event.altKey || event.metaKey))) return;
    if (isOffered) event.preventDefault();
    if (isDown === this.held.has(key) || (isDown && event.repeat)) return;
    this.held[isDown ? "add" : "delete"](key);
    this.showHeld();
    clearInterval(this.timer);
    this.timer = setInterval(() => this.isSending || this.type([...this.held].join("")), KEYS_MS);
    this.type(isDown ? key : "ad".includes(key) ? STRAIGHTEN : "");
  }

  letGo() {
    if (!this.timer) return;
    this.timer = clearInterval(this.timer);
    this.held.clear();
    this.showHeld();
    this.typed = "";
    this.type(STOP);
  }

  showHeld() {
    for (const each of byId("keys").querySelectorAll("kbd")) each.className = this.held.has(each.dataset.key) ? "held" : "";
  }

  /** One request at a time keeps the keys in order. */
  async type(keys) {
    this.typed += keys;
    if (this.isSending) return;
    const control = { action: "keys", keys: this.typed };
    Object.assign(this, { typed: "", isSending: true });
    const refusal = await ask(control);
    this.isSending = false;
    if (refusal) {
      this.typed = "";
      this.letGo();
      showRefusal(`The keys failed: ${refusal}`);
    } else if (this.typed) this.type("");
  }
}
