builtin_interfaces/Time stamp
float64 fl
float64 fr
float64 rl
float64 rr
