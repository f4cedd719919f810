// The city from above, and the surroundings of one car.
const FAILED = "#ff3b30";
const corners = [...CITY.kerbs, ...CITY.lines];
let followed = 0, overview;

function carPose(car, time) {
  const i = indexAt(CITY.t, time), jump = Math.hypot(car.x[i + 1] - car.x[i], car.y[i + 1] - car.y[i]);
  return poseAt({ t: CITY.t, ...car }, jump > JUMP_M ? CITY.t[i] : time);
}

const carsAt = (time) => CITY.cars.map((car) => [...carPose(car, time), car.speed[indexAt(CITY.t, time)]]);
const nearestCar = (point, time) => nearestOf(carsAt(time), point);

function drawCity(scene, time) {
  drawStreets(scene, CITY, carsAt(time), followed);
  for (const [when, x, y] of CITY.failures) if (when <= time) scene.circle([x, y], 9, FAILED, false);
}

const player = new Player((time) => {
  drawCity(overview = Scene.around(byId("track"), corners), time);
  const car = CITY.cars[followed], [x, y] = carPose(car, time), close = new Scene(byId("replay"), [x, y, 0], 60, 60);
  drawCity(close, time);
  showLegend("replay", [[`car ${followed}: ${car.speed[indexAt(CITY.t, time)].toFixed(1)} m/s`, "▬", FOLLOWED]]);
});
showLegend("track", [["moving", "▬", MOVING], ["waiting", "▬", WAITING], ["a trip failed", "○", FAILED]]);
player.span(CITY.t[0], CITY.t.at(-1));
player.seek(0);
byId("track").onclick = (click) => {
  followed = nearestCar(overview.pointOf(click), player.time);
  player.seek(player.time);
};
byId("hits").replaceChildren(...CITY.incidents.filter(({ t }) => t <= player.last).map(({ t, at, what }) =>
  element("button", { className: "bad", onclick: () => { followed = nearestCar(at, t); player.seek(t - 3); } },
    `${what} at ${t.toFixed(1)} s`)));
document.body.dataset.ready = "";
