# It planned for the told rate of steering, and left the course.
format: 2
controller: mpc
conditions: race_day
track: competition
seed: 0
scenario: slow_steering
