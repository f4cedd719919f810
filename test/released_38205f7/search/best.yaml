# Trial 0 of a search of 2 by `fsai tune`.
# On the held-back races:
# start:  cost 1.000, 1 of 1 finished, 1 clean
# winner: cost 1.000, 1 of 1 finished, 1 clean
# mean_lap: +0.0 %, lower in 0 of the 1 races that both finished
format: 1
map: known
vcu: {ready_s: 0.2}
