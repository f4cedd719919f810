// Follows the launch's stream of items, draws the newest, and sends the controls.
const PACES = [0.1, 0.25, 0.5, 1, 2, 5, 10], FLAT_OUT = 10000;
const FRAME_MS = 30, STATE_CLASSES = { live: "good", replay: "good", disconnected: "bad" };
const live = {}, controls = [...document.querySelectorAll("[data-action]")];
let view, request, drawnAt = 0, isStale = false, isCutOff = false;

function redraw() {
  isStale = true;
  request ??= requestAnimationFrame(drawFrame);
}

function drawFrame(now) {
  const isGliding = view?.glide.isMoving, isDue = now - drawnAt >= FRAME_MS;
  if (isDue) {
    if (isStale) view?.drawWhole(live);
    view?.drawClose(live);
    showState();
    [drawnAt, isStale] = [now, false];
  }
  request = isGliding || !isDue ? requestAnimationFrame(drawFrame) : undefined;
}

/** Anyone may pause the clock or start it, so the clock has the last word. */
function stateOf({ end, scene, controls }) {
  if (end) return "ended";
  if (isCutOff) return "disconnected";
  if (view?.time === undefined) return "waiting";
  if (view.glide.stillForMs > 300 && controls?.paused) return "paused";
  if (view.glide.stillForMs > 2000) return "clock stopped";
  return scene.kind === "replay" ? "replay" : "live";
}

function showState() {
  const { end } = live, state = stateOf(live);
  byId("state").textContent = state + (view?.time === undefined ? "" : ` · ${view.time.toFixed(1)} s`);
  byId("state").className = `badge ${STATE_CLASSES[state] ?? ""}`;
  const [headline, isGood, detail] = end?.headline ? [end.headline, end.good] : view?.verdict ?? [];
  const closing = end && [end.detail, "The launch has ended."].filter(Boolean).join("\n");
  showVerdict(headline ?? (end && "Stopped"), isGood, closing ?? detail);
  for (const control of controls) {
    const { action } = control.dataset;
    control.disabled = Boolean(end || isCutOff || view?.unavailable?.[action]);
    if (action === "pause") control.ariaPressed = String(state === "paused");
  }
  if (view?.time !== undefined) document.body.dataset.ready = "";
}

function showPace() {
  if (byId("pace").hidden) return;
  const set = live.controls?.speed ?? live.scene.speed, speed = set === FLAT_OUT ? "max" : set;
  const factors = [...new Set([...PACES, speed])].filter((each) => each !== "max").sort((a, b) => a - b);
  fill("pace", [...factors, ...live.scene.mayRunFlatOut ? ["max"] : []],
    (paces) => paces.map((pace) => new Option(pace === "max" ? "max" : `${pace}×`, pace)));
  byId("pace").value = speed;
}

function begin(scene) {
  view = new ({ city: LiveCity, drive: LiveDrive }[scene.kind] ?? LiveRace)(scene, new Layers(redraw));
  document.body.className = scene.kind;
  document.title = `${byId("title").textContent = scene.title} · fsai_sim`;
  byId("subtitle").textContent = scene.subtitle;
  for (const control of controls) control.hidden = !scene.actions.includes(control.dataset.action);
}

async function send(control) {
  const { action } = control.dataset, speed = +control.value || control.value;
  const body = JSON.stringify(action === "pace" ? { action, speed } : { action });
  byId("refusal").textContent = await fetch("control", { method: "POST", headers: { "Content-Type": "application/json" }, body })
    .then((response) => response.text(), () => "the launch does not answer");
  if (byId("refusal").textContent) showPace();
}

const events = new EventSource("events");
events.onmessage = ({ data }) => {
  const items = JSON.parse(data);
  if (!Object.keys(items).length) return;
  Object.assign(live, items);
  if (items.scene) begin(items.scene);
  if (items.scene || items.controls) showPace();
  view?.take(items);
  if (items.end) events.close();  // the last picture stays
  redraw();
};
events.onerror = () => { isCutOff = true; redraw(); };
events.onopen = () => { if (isCutOff) location.reload(); };  // it may be another launch by now
for (const control of controls) control[control.id === "pace" ? "onchange" : "onclick"] = () => send(control);
setInterval(showState, 250);
new ResizeObserver(redraw).observe(byId("track"));
