"""Reinforcement learning. An import registers `FsaiRace-v0`, `-v1` and `-v2` with Gymnasium."""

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
gymnasium.register(
    "FsaiRace-v2",
    entry_point="fsai_sim.learning.racing.race_day_env:AnyCarEnv",
    vector_entry_point="fsai_sim.learning.racing.race_day_env:AnyCarVectorEnv",
)
# Each is another task. If they were versions of one name, Gymnasium would call v0 out of date.
gymnasium.spec("FsaiRace-v1").name = "FsaiRaceDay"
gymnasium.spec("FsaiRace-v2").name = "FsaiRaceAnyCar"
