"""Settles the configuration, loads or generates the track, and latches both."""

from pathlib import Path

from fsai_sim.nodes.interfaces import messages, topics
from fsai_sim.nodes.launching.race import prepare_graph_race
from fsai_sim.nodes.runtime.base import POLL_S, SimNode
from fsai_sim.nodes.runtime.parameters import race_layers
from fsai_sim.nodes.runtime.shared_process import Turns
from fsai_sim.race.config import load_config

_SHOWN = "track", "mission", "laps", "seed", "generator", "competition", "track_rules"


class TrackGenerator(SimNode):
    def turns(self) -> Turns:
        given = self.given_parameters()
        file = given.pop("config", None)
        config = load_config(Path(file) if file else None, race_layers(given))
        race = prepare_graph_race(config)
        self.show_settings(race.config, *_SHOWN)
        self.advertise(topics.TRACK).publish(messages.track_message(race.track))
        self.advertise(topics.CONFIG).publish(messages.config_message(race.config))
        while True:
            yield POLL_S
