"""Reinforcement learning. Importing this registers `FsaiRace-v0` with Gymnasium."""

import gymnasium

gymnasium.register(
    "FsaiRace-v0",
    entry_point="fsai_sim.learning.race_env:RaceEnv",
    vector_entry_point="fsai_sim.learning.race_env:RaceVectorEnv",
)
