# On this narrow and tight track it hit a cone and then stood for good.
format: 2
controller: fuzzy
conditions: race_day
track: competition
seed: 2015
competition: {min_radius_m: 4.2, min_width_m: 2.8, max_width_m: 5.5, roughness: 1}
track_rules: {min_width_m: 2.7, max_cone_gap_m: 6, min_hairpin_diameter_m: 6, min_lap_m: 100, max_lap_m: 200}
vcu: {ready_s: 0.2}
