builtin_interfaces/Time stamp
float64 value
