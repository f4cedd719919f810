"""`fsai diagnose`: which stage is to blame for a run that was not clean."""
