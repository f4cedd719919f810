// The city's streets and cars. A car is its x, y, yaw and speed.
const KERB = "#98a2b3", LANE_LINE = "#667080", MOVING = "#38bdf8", WAITING = "#fbbf24", FOLLOWED = "#f8fafc";
const JUMP_M = 8;  // further than a car drives in a frame: it was put down elsewhere

function drawStreets(scene, city, cars, followed) {
  scene.segments(city.kerbs, KERB, 1.5);
  scene.segments(city.lines, LANE_LINE, 1);
  cars.forEach((car, number) => {
    const paint = number === followed ? FOLLOWED : car[3] > 1 ? MOVING : WAITING;
    scene.within(car, () => scene.box(city.body, paint));
  });
}

function nearestOf(cars, [x, y]) {
  const gaps = cars.map((car) => Math.hypot(car[0] - x, car[1] - y));
  return gaps.indexOf(Math.min(...gaps));
}
