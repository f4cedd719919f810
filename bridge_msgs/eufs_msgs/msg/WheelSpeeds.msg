float32 steering
float32 lf_speed
float32 rf_speed
float32 lb_speed
float32 rb_speed
