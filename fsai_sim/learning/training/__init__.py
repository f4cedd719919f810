"""The trainer: PPO, its tasks, its checkpoints and its export."""
