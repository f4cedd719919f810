"""The answer of `race/standing`: how the race stands, for whoever has missed its topics."""

import msgspec

from fsai_sim.race.status import RaceStatus
from fsai_sim.stack.scores import Scores
from fsai_sim.vehicle.state import CarState

SERVICE = "race/standing"


class Standing(msgspec.Struct, frozen=True):
    origin: int  # the stamp of tick 0, in ticks
    car: CarState
    status: RaceStatus
    scores: Scores

    def to_json(self) -> str:
        return msgspec.json.encode(self, enc_hook=lambda number: number.item()).decode()
