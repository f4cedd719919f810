# The VCU. States, missions and mission statuses have the FS-AI API's numbers.
uint8 OFF=1
uint8 READY=2
uint8 DRIVING=3
uint8 EMERGENCY_BRAKE=4
uint8 FINISHED=5

uint8 FAULT_NONE=0
uint8 FAULT_EMERGENCY_STOP=1
uint8 FAULT_CONTROLLER_SILENT=2
uint8 FAULT_FINISHED_WHILE_MOVING=3
uint8 FAULT_NEUTRAL_WHILE_MOVING=4
uint8 FAULT_CONTROLLER_TIMEOUT=5
uint8 FAULT_CONTROLLER_ERROR=6
uint8 FAULT_DETECTOR_ERROR=7
uint8 FAULT_SLAM_ERROR=8
uint8 FAULT_PLANNER_ERROR=9
uint8 FAULT_TRACKER_ERROR=10
uint8 FAULT_AI_EMERGENCY_STOP=11
uint8 FAULT_COMMS_LOST=12
uint8 FAULT_BRAKE_PLAUSIBILITY=13
uint8 FAULT_SWITCHED_OFF=14
uint8 FAULT_HARDWARE_FAULT=15
uint8 FAULT_NO_LANE=16

std_msgs/Header header
uint8 state
uint8 mission         # as in srv/SelectMission, or 0 for none
uint8 mission_status  # 0 not selected, 1 selected, 2 running, 3 finished
uint8 fault
float64 brake_percent
string command_source     # the sender that drives
string[] command_sources  # every sender heard in the last second
