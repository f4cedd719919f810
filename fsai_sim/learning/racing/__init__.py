"""The racing environments, `FsaiRace-v0` and `-v1`."""
