"""The rows of a fleet's state. The first twelve are the physical fields of `CarState`."""

X, Y, YAW, VX, VY, YAW_RATE, AX, AY = range(8)
STEER, STEER_REQUEST, THROTTLE, BRAKE = range(8, 12)  # the requests, as the limits let them through
AXLE_TORQUE = 12
GRIP_SCALE, MASS_SCALE = 13, 14  # 1, unless cars are to differ
ROWS = 15  # a model's extra rows follow
