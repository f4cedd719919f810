uint8 WAITING=0
uint8 RACING=1
uint8 STOPPING=2  # the last lap is done, and the car must stop
uint8 FINISHED=3
uint8 DNF=4

std_msgs/Header header
uint64 tick
uint8 phase
uint32 lap  # the one being timed, from 1
float64 lap_time_s
float64 progress_m
float64 checkpoint_angle  # rad to the centre line 3 m past the nose, positive left
float64[] lap_times_s
uint32[] hit_cones  # indices into the track's cones
uint32 off_course
float64 penalty_s
string reason  # why the car did not finish; or unsafe_stop, of a finish
