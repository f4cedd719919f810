uint32 doo_counter
float32[] laps
