// The city's streets and cars. A car is its x, y, yaw and speed.
const KERB = "#98a2b3", LANE_LINE = "#667080", MOVING = "#38bdf8", WAITING = "#fbbf24", FOLLOWED = "#f8fafc";
const JUMP_M = 8;  // further than a car drives in a frame: it was put down elsewhere
const LEAST_CAR_PIXELS = 9;  // of its length

/** From far away the cars are drawn larger than they are. */
function drawStreets(scene, city, cars, followed) {
  const [nose, tail] = city.body, larger = Math.max(LEAST_CAR_PIXELS * scene.pixel / (nose + tail), 1);
  const body = city.body.map((metres) => larger * metres);
  scene.segments(city.kerbs, KERB, 1.5);
  scene.segments(city.lines, LANE_LINE, 1);
  cars.forEach((car, number) => {
    const paint = number === followed ? FOLLOWED : car[3] > 1 ? MOVING : WAITING;
    scene.within(car, () => scene.box(body, paint));
  });
}

function nearestOf(cars, [x, y]) {
  const gaps = cars.map((car) => Math.hypot(car[0] - x, car[1] - y));
  return gaps.indexOf(Math.min(...gaps));
}
