"""`FsaiRace-v0` and `-v1` as Gymnasium sees them: settings, resets, infos and own functions."""
