format: 1
preset: ads_dv_2026
mass_kg: 280
tyre: {D: 0.9}
