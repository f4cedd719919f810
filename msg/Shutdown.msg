# Why the VCU applied the EBS, over CAN. It is sent once, at that tick.
std_msgs/Header header
float64 time_s  # since the start or the last reset
uint8 cause     # the SHUTDOWN_CAUSE of frame 0x520, or 0
string rule     # the one that was broken
string frame    # that broke it, or empty
string remedy   # what the AI should have sent
