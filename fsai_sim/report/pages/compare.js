// Laps against a reference lap: corner by corner in a table, and metre by metre in the traces.
const NOTABLE_S = 0.02;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const signed = (seconds) => (seconds < -0.005 ? "−" : "+") + Math.abs(seconds).toFixed(2);
const lapName = (run, lap) => run.skidpad ? run.skidpad.laps[lap] : `lap ${lap + 1}`;
const counts = (run, lap) => !run.skidpad || run.skidpad.counted.includes(lap);

/** The runs whose laps have the same corners. */
const peersOf = (run) => RUNS.filter((other) => other.laps?.sectors.length && (other === run
  || run.overlaid && other.overlaid && other.laps.bounds.length === run.laps.bounds.length));

class Reference {
  /** `choice` is "same", "best", "counted" or a lap's index. */
  constructor(run, choice) {
    const times = run.outcome.lap_times_s.map((time, lap) => run.laps.sectors[lap]?.includes(null) ? Infinity : time);
    Object.assign(this, { run, choice, best: Math.max(times.indexOf(times.reduce((a, b) => Math.min(a, b), Infinity)), 0) });
  }

  /** What `chosen` may be compared with in `run`: each choice with its words, the default first. */
  static choices(run, chosen) {
    const same = run.laps.sectors.length < chosen.laps.sectors.length ? "the same lap, or else the best" : "the same lap";
    const rules = run.skidpad ? [["counted", "that circle's counted lap"]]
      : [...run === chosen ? [] : [["same", same]], ["best", "the best lap"]];
    return [...rules, ...run.laps.sectors.map((_, lap) => [lap, lapName(run, lap)]).filter(([lap]) => counts(run, lap))];
  }

  /** Undefined where its run has no such lap. */
  lapFor(lap) {
    const counted = this.run.skidpad?.counted.find((each) => each >= lap);
    const own = { same: lap < this.run.laps.sectors.length ? lap : this.best, best: this.best, counted }[this.choice] ?? +this.choice;
    return own < this.run.laps.sectors.length ? own : undefined;
  }

  lostIn(run, lap) {
    const theirs = this.run.laps.sectors[this.lapFor(lap)];
    return run.laps.sectors[lap].map((own, i) => own === null || (theirs?.[i] ?? null) === null ? null : own - theirs[i]);
  }
}

/** Of a run and the one that it is first compared with, the slower: it has the time to find. */
function slowerOfPair(run) {
  const other = run.laps?.sectors.length && peersOf(run).find((peer) => peer !== run);
  if (!other) return run;
  const reference = new Reference(other, Reference.choices(other, run)[0][0]);
  const lost = run.laps.sectors.slice(0, other.laps.sectors.length).flatMap((_, lap) => counts(run, lap) ? reference.lostIn(run, lap) : []);
  return sum(lost) < -NOTABLE_S ? other : run;
}

function mostLostIn(lost) {
  const known = lost.filter((each) => each !== null), [most, least] = [Math.max(...known), Math.min(...known)];
  if (most > NOTABLE_S) return `corner ${lost.indexOf(most) + 1}`;
  if (least < -NOTABLE_S) return `none; gained most in ${lost.indexOf(least) + 1}`;
  return known.length ? "none" : "–";
}

/** One lap's samples, with `into` for the distance from the line and `since` for the time. */
function lapSamples(run, lap) {
  const { t, progress } = run.samples, { startsS, startsM, sectors } = run.laps;
  const end = startsS[lap + 1] ?? (sectors[lap].includes(null) ? Infinity : startsS[lap] + sum(sectors[lap]));
  const cut = (values) => values.slice(indexAt(t, startsS[lap]), indexAt(t, end) + 2);
  const samples = Object.fromEntries(Object.entries(run.samples).map(([key, values]) => [key, cut(values)]));
  let furthest = -Infinity;
  samples.into = cut(progress).map((metres) => furthest = Math.max(furthest, metres - startsM[lap]));
  samples.since = samples.t.map((time) => time - startsS[lap]);
  return samples;
}

function lostAlong(own, theirs) {
  const into = own.into.filter((metres) => metres >= 0 && metres <= theirs.into.at(-1));
  return [into, into.map((metres) => timeInto(own, metres) - timeInto(theirs, metres))];
}

function timeInto({ into, since }, metres) {
  const i = indexAt(into, metres), step = into[i + 1] - into[i];
  return since[i] + (step > 0 ? (metres - into[i]) / step * (since[i + 1] - since[i]) : 0);
}

/** `show` is called with the time at which a clicked cell's sector begins. */
function fillCorners(run, reference, show) {
  const { apexes, sectors, startsS } = run.laps, laps = sectors.map((_, lap) => reference.lostIn(run, lap));
  const cell = (lost, most) => lost === null ? element("td", {}, "–") : element("td", {
    className: `${lost > NOTABLE_S ? "bad" : lost < -NOTABLE_S ? "good" : "dim"}${lost === most && lost > NOTABLE_S ? " most" : ""}`,
    style: lost > NOTABLE_S ? `background: rgb(248 113 113 / ${Math.min(lost / 2, 0.3)})` : "",
  }, signed(lost));
  const row = (name, lost) => {
    const known = lost.filter((each) => each !== null), most = Math.max(...known);
    return element("tr", {}, element("th", { className: "name" }, name),
      cell(known.length === lost.length ? sum(known) : null),
      ...apexes.length ? [element("td", {}, mostLostIn(lost)), ...lost.map((each) => cell(each, most))] : []);
  };
  const counted = laps.filter((_, lap) => counts(run, lap));
  const totals = laps[0].map((_, i) => counted.some((lap) => lap[i] !== null) ? sum(counted.map((lap) => lap[i] ?? 0)) : null);
  const headings = ["Whole lap", ...apexes.length ? ["Most lost in", ...apexes.map((_, i) => i ? `${i + 1}` : "Corner 1")] : []];
  byId("corners").replaceChildren(
    element("thead", {}, element("tr", {}, element("th"), ...headings.map((words) => element("th", {}, words)))),
    element("tbody", {}, ...laps.map((lost, lap) => row(lapName(run, lap), lost))),
    element("tfoot", {}, ...laps.length > 1 ? [row(run.skidpad ? "counted laps" : "all laps", totals)] : []));
  byId("corners").tBodies[0].onclick = ({ target }) => {
    const lap = target.parentElement.sectionRowIndex;
    if (lap < 0) return;
    const corner = Math.max(target.cellIndex - 3, 0), isBegunLate = sectors[lap][0] === null && lap + 1 < startsS.length;
    show((isBegunLate ? startsS[lap + 1] - sum(sectors[lap].slice(corner)) : startsS[lap] + sum(sectors[lap].slice(0, corner))) + 0.02);
  };
}
