"""The topics that carry a driver's inputs, in the graph and in its bags."""

EVERY_TICK = "race/status", "odom", "imu", "wheel_speeds"
CONES, RAYS, TRUTH = "perception/cones", "perception/rays", "ground_truth/odom"
SIMULATED_CONES = "perception/simulated_cones"
COMMAND_TOPICS = "command", "wheel_command"
INPUT_TOPICS = *EVERY_TICK, CONES, SIMULATED_CONES, RAYS, TRUTH
