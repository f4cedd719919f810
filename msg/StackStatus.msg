# From a controller's node: once a second, and in place of a command that it cannot give.
std_msgs/Header header  # frame_id names the sender, as in DriveCommand
bool waiting            # for the first answer of an outside stage
string failed_stage     # detector, slam, planner, tracker, controller or no_lane; empty while all is well
string error
string[] stages
float64[] step_ms       # each stage's mean
