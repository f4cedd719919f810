// Follows the launch's stream of items, draws the newest, and sends the controls.
const PACES = [0.1, 0.25, 0.5, 1, 2, 5, 10], FLAT_OUT = 10000;
const live = {}, controls = [...document.querySelectorAll("[data-action]")];
let view, request, isCutOff = false;

function redraw() {
  request ??= requestAnimationFrame(() => {
    request = undefined;
    view?.draw(live);
    showState();
  });
}

function showState() {
  const { end } = live, { paused = false, speed = live.scene?.speed } = live.controls ?? {};
  const state = end ? "ended" : isCutOff ? "disconnected" : view?.time === undefined ? "waiting"
    : paused ? "paused" : live.scene.kind === "replay" ? "replay" : "live";
  byId("state").textContent = state + (view?.time === undefined ? "" : ` · ${view.time.toFixed(1)} s`);
  byId("state").className = `badge ${{ live: "good", replay: "good", disconnected: "bad" }[state] ?? ""}`;
  const [headline, isGood] = end?.headline ? [end.headline, end.good] : view?.verdict ?? [];
  const closing = end && [end.detail, "The launch has ended."].filter(Boolean).join("\n");
  showVerdict(headline ?? (end && "Stopped"), isGood, closing);
  for (const control of controls) {
    const { action } = control.dataset;
    control.disabled = Boolean(end || isCutOff || view?.unavailable?.[action]);
    if (action === "play" || action === "pause") control.ariaPressed = String(paused === (action === "pause"));
  }
  if (view && document.activeElement !== byId("pace")) showPace(speed === FLAT_OUT ? "max" : speed);
  if (view?.time !== undefined) document.body.dataset.ready = "";
}

function showPace(speed) {
  const factors = [...new Set([...PACES, speed])].filter((each) => each !== "max").sort((a, b) => a - b);
  fill("pace", [...factors, ...live.scene.mayRunFlatOut ? ["max"] : []],
    (paces) => paces.map((pace) => new Option(pace === "max" ? "max" : `${pace}×`, pace)));
  byId("pace").value = speed;
}

function begin(scene) {
  view = new (scene.kind === "city" ? LiveCity : LiveRace)(scene, new Layers(redraw));
  document.title = `${byId("title").textContent = scene.title} · fsai_sim`;
  byId("subtitle").textContent = scene.subtitle;
  for (const control of controls) control.hidden = !scene.actions.includes(control.dataset.action);
}

async function send(control) {
  const { action } = control.dataset, speed = +control.value || control.value;
  const body = JSON.stringify(action === "pace" ? { action, speed } : { action });
  if (action === "pace") control.blur();
  byId("refusal").textContent = await fetch("control", { method: "POST", headers: { "Content-Type": "application/json" }, body })
    .then((response) => response.text(), () => "the launch does not answer");
  redraw();
}

const events = new EventSource("events");
events.onmessage = ({ data }) => {
  const items = JSON.parse(data);
  Object.assign(live, items);
  if (items.scene) begin(items.scene);
  view?.take(items);
  if (items.end) events.close();  // the last picture stays
  redraw();
};
events.onerror = () => { isCutOff = true; redraw(); };
events.onopen = () => { if (isCutOff) location.reload(); };  // it may be another launch by now
for (const control of controls) control[control.id === "pace" ? "onchange" : "onclick"] = () => send(control);
new ResizeObserver(redraw).observe(byId("track"));
