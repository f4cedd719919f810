"""Reinforcement learning. Importing this registers `FsaiRace-v0` and `-v1` with Gymnasium."""

import gymnasium

gymnasium.register(
    "FsaiRace-v0",
    entry_point="fsai_sim.learning.racing.env:RaceEnv",
    vector_entry_point="fsai_sim.learning.racing.env:RaceVectorEnv",
)
gymnasium.register(
    "FsaiRace-v1",
    entry_point="fsai_sim.learning.racing.race_day_env:RaceDayEnv",
    vector_entry_point="fsai_sim.learning.racing.race_day_env:RaceDayVectorEnv",
)
# It is another task. If the two were versions of one name, Gymnasium would call v0 out of date.
gymnasium.spec("FsaiRace-v1").name = "FsaiRaceDay"
