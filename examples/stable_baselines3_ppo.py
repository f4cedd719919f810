"""Stable-Baselines3 on FsaiRace-v0.

python examples/stable_baselines3_ppo.py 2000000
"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import fsai_sim.learning  # noqa: F401  registers the environment

if __name__ == "__main__":
    env = VecNormalize(make_vec_env("FsaiRace-v0", n_envs=32))
    model = PPO("MlpPolicy", env, n_steps=128, batch_size=1024, n_epochs=4, verbose=1)
    model.learn(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
