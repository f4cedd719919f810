format: 2
preset: race_day
