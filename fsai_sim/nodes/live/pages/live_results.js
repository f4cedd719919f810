// What the live view says of a race: its figures, and its laps or an inspection's steps.
const VCU_CLASSES = { DRIVING: "good", EMERGENCY_BRAKE: "bad" }, STEP_CLASSES = { passed: "good", failed: "bad", "under way": "" };
const SKIDPAD_LAPS = ["right", "right, counts", "left", "left, counts"];
const SKIDPAD_RULE = "The time is the mean of laps 2 and 4, plus penalties.";

const lapTime = (seconds) => Number.isFinite(seconds) ? `${seconds.toFixed(3)} s` : null;
const countOf = (name, count) => [name, count, count ? "bad" : ""];
const vcuFigure = (state) => ["VCU", state === "EMERGENCY_BRAKE" ? "EBS" : state, VCU_CLASSES[state]];

function showFigures(figures) {
  fill("figures", figures.map(([name, value, className]) => [name, value ?? "–", className]));
}

function showResults(heading, rows, notes) {
  fill("results", [heading, rows, notes], () => [element("h2", {}, heading), element("dl", { id: "laps" }, ...termsOf(rows)),
    ...notes.filter(Boolean).map((note) => element("p", { className: "dim" }, note))]);
}

/** Lists the laps of a timed mission, and returns its figures. */
function showLaps(scene, status) {
  const laps = status?.lap_times_s ?? [], best = Math.min(...laps), isSkidpad = scene.mission === "skidpad";
  const rows = isSkidpad
    ? SKIDPAD_LAPS.map((role, i) => [`Lap ${i + 1}, ${role}`, lapTime(laps[i]) ?? "–", i % 2 ? "" : "dim"])
    : laps.map((time, i) => [`Lap ${i + 1}`, lapTime(time), time === best ? "best" : ""]).reverse();
  showResults("Laps", rows, [isSkidpad && SKIDPAD_RULE, status?.pointsNote && `Points: ${status.pointsNote}.`]);
  return [
    ["Lap", status && `${Math.min(status.lap, scene.laps)} of ${scene.laps}`],
    ["Lap time", status && `${status.lap_time_s.toFixed(1)} s`],
    isSkidpad ? ["Mean of 2 and 4", lapTime(status?.skidpadS)] : ["Best lap", lapTime(best)],
    countOf("Cones hit", status?.hit_cones.length),
    countOf("Off course", status?.off_course),
    ["Penalties", status && `${Number(status.penalty_s.toFixed(3))} s`, status?.penalty_s ? "bad" : ""],
    ["Points", status?.points?.toFixed(2)],
  ];
}

/** The same for an inspection or the demonstration. A replay knows verdicts that are yet to come. */
function showSteps(steps, status, elapsed) {
  const judged = steps.filter((step) => step.time_s !== null && step.time_s <= elapsed);
  const passed = judged.filter((step) => step.verdict === "passed").length;
  const current = passed === judged.length && ["RACING", "STOPPING"].includes(status?.phase) ? steps[passed] : undefined;
  const rows = steps.map((step, i) => {
    const state = judged[i]?.verdict ?? (step === current ? "under way" : "not reached");
    return [`${i + 1}. ${spaced(step.name)}`, state, STEP_CLASSES[state] ?? "dim", judged[i]?.measured];
  });
  showResults("Steps", rows, []);
  return [
    ["Step", current && spaced(current.name)],
    ["Steps passed", steps.length ? `${passed} of ${steps.length}` : null, passed < judged.length ? "bad" : ""],
    countOf("Cones hit", status?.hit_cones.length),
  ];
}

/** The banner: its headline, and whether that is good news. */
function verdictOf(scene, car, status) {
  if (status?.verdict) return [status.verdict.headline, status.verdict.good];
  if (car?.fault) return [`EBS: ${spaced(car.fault)}`, false];
  if (car?.vcu !== "READY") return [];
  if (!car.goInS) return ["Waiting for Go", true];
  return [`${scene.startsItself ? "Go" : "Ready for Go"} in ${(Math.ceil(10 * car.goInS) / 10).toFixed(1)} s`, true];
}
