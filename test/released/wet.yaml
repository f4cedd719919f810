format: 1
mission: trackdrive
laps: 3
vehicle:
  preset: ads_dv_2026
  tyre: {B: 15.07, C: 1.66, D: 0.6}
tuning: {cornering_share: 0.7}
