"""The rows of a fleet's state. The first twelve are the physical fields of `CarState`."""

X, Y, YAW, VX, VY, YAW_RATE, AX, AY = range(8)
STEER, STEER_REQUEST, THROTTLE, BRAKE = range(8, 12)  # the requests, as the limits let them through
AXLE_TORQUE = 12  # on a driven axle, within the caps
FRONT_TORQUE, REAR_TORQUE, FRONT_BRAKE, REAR_BRAKE = range(13, 17)  # what a model applies
GRIP_SCALE, MASS_SCALE = 17, 18  # 1, unless cars are to differ
ROWS = 19  # a model's extra rows follow
