"""The race's timeline, for a node that has the car's true state and cannot wait for the referee."""

from fsai_sim.race.entry import Race
from fsai_sim.race.placing import is_at_start, placed_at
from fsai_sim.sim.referee.contacts import Contacts
from fsai_sim.sim.setup import timeline_of
from fsai_sim.vehicle.state import CarState


class EventWatch:
    """For one attempt. It finds the progress as the referee does, so their timelines agree."""

    def __init__(self, race: Race) -> None:
        self.timeline, self._race = timeline_of(race), race
        self._contacts: Contacts | None = None

    def see(self, car: CarState) -> None:
        """Call once a tick, before any part that follows the timeline."""
        if not self.timeline.events:
            return
        if self._contacts is None:
            race = self._race
            is_placed = car.tick == 0 and not is_at_start(race, car.pose)
            track = (placed_at(race, car.pose) if is_placed else race).track
            self._contacts = Contacts(track, race.actual_vehicle)
            self._start = self._contacts.station
        self._contacts.update(car)
        self.timeline.see(car.tick, self._contacts.station - self._start)
