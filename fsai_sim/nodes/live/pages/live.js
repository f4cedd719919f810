// Follows the launch's stream of items, draws the newest, and sends the controls.
const PACES = [0.1, 0.25, 0.5, 1, 2, 5, 10], FLAT_OUT = 10000;
const FRAME_MS = 30, NEXT_LAUNCH_MS = 500, STATE_CLASSES = { live: "good", replay: "good", disconnected: "bad" };
const live = {}, controls = [...document.querySelectorAll("[data-action]")];
let view, request, drawnAt = 0, isStale = false;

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
function stateOf({ end, isCutOff, scene, controls, position, status }) {
  if (end) return "ended";
  if (isCutOff) return "disconnected";
  if (view?.time === undefined) return "waiting";
  if (position && position[0] >= position[1]) return "end of the replay";
  if (scene.kind === "race" && status?.verdict) return "race over";
  if (scene.kind === "city" && view.isOver) return "time is up";
  if (view.glide.stillForMs > 300 && controls?.paused) return "paused";
  if (view.glide.stillForMs > 2000) return "clock stopped";
  return scene.kind === "replay" ? "replay" : "live";
}

function showState() {
  const { end, isCutOff } = live, state = stateOf(live);
  byId("state").textContent = state + (view?.time === undefined ? "" : ` · ${view.time.toFixed(1)} s`);
  byId("state").className = `badge ${STATE_CLASSES[state] ?? ""}`;
  const [headline, isGood, detail] = end?.headline ? [end.headline, end.good] : view?.verdict ?? [];
  const closing = end && [end.detail, "The launch has ended."].filter(Boolean).join("\n");
  showVerdict(headline ?? (end && "Stopped"), isGood, closing ?? (live.outcome ? `${live.outcome}\nPress Reset to race again.` : detail));
  byId("keys").hidden = !takesKeys();
  if (live.position) seekBar.show(live.position);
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
  const { action } = control.dataset, value = Number.isNaN(+control.value) ? control.value : +control.value;
  const refusal = await ask({ action, ...{ pace: { speed: value }, seek: { seconds: value } }[action] });
  showRefusal(refusal && `${control.ariaLabel ?? control.textContent} failed: ${refusal}`);
  if (refusal) showPace();
}

function takesKeys() {
  return Boolean(live.controls?.takesKeys && !live.isCutOff);
}

function take(items) {
  const situation = view?.situation;
  Object.assign(live, items);
  if (items.scene) begin(items.scene);
  if (items.scene || items.controls) showPace();
  if (items.trail || items.recentTrail) view.takeTrail([...live.trail ?? [], ...live.recentTrail]);
  view?.take(items);
  if (view?.situation !== situation) showRefusal("");  // it was of the situation before
  redraw();
}

/**
 * The last picture stays until a launch answers here. A tab that is out of sight does not look,
 * since a page that nobody knows of would keep each later launch from ending.
 */
async function followNextLaunch() {
  if (live.isCutOff && !document.hidden) {
    const id = await fetch("launch", { signal: AbortSignal.timeout(ANSWER_MS) })
      .then((response) => response.ok && response.text()).catch(() => null);
    if (id && (id !== LAUNCH_ID || !live.end)) return location.reload();
  }
  setTimeout(followNextLaunch, NEXT_LAUNCH_MS);
}

const seekBar = new SeekBar(), stream = new SharedWorker("stream.js", LAUNCH_ID);
stream.port.onmessage = ({ data: [version, items] }) => {
  stream.port.postMessage(version);
  take(items);
};
stream.port.postMessage(0);
followNextLaunch();
new DrivingKeys(takesKeys);
for (const control of controls) control[control.tagName === "BUTTON" ? "onclick" : "onchange"] = () => send(control);
setInterval(showState, 250);
