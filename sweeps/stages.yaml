# Twelve stacks of bundled stages on the circuits of leaderboard.yaml: give `--tracks`.
format: 2
reference: reference_laps.tsv
base: {mission: trackdrive, laps: 2, conditions: ideal}
grid:
  track:
    - pacsim/FSE22.yaml
    - pacsim/FSE24.yaml
    - pacsim/FSG19.yaml
    - pacsim/FSG23.yaml
    - pacsim/FSI24.yaml
    - pacsim/FSO20.yaml
    - pacsim/FSS19.yaml
    - fssim/FSG.yaml
    - eufs/boa_constrictor.csv
    - eufs/rand.csv
    - eufs/qut_FSDS_Training.csv
    - eufs/qut_small_oval.csv
    - fsds/fsds_competition_1_cones.csv
    - fsds/track_1_cones.csv
    - fsds/21_05_2023_cones.csv
  slam: [ekf, truth]
  planner: [centre_line, racing_line]
  tracker: [pure_pursuit, lookahead, mpc]
thresholds: {min_finish_rate: 1}
