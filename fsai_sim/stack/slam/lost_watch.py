"""Tells when a SLAM has lost itself."""

import math

_MEMORY_FRAMES, _MEMORY_M = 6.0, 25.0
_LOST_SHARE, _FOUND_SHARE, _FEWEST_DETECTIONS = 0.4, 0.7, 12.0
_LOST_CONES, _FOUND_CONES = 6.0, 2.0


class LostWatch:
    """It is lost when its map does not explain what it sees, or when mapped cones are not there.

    The second sign is needed because a lost SLAM soon draws the cones again, in a new place.
    """

    def __init__(self) -> None:
        self.is_lost = False
        self._detected = self._explained = self._vanished = 0.0
        self._travel_m = -math.inf

    def update(self, travel_m: float, detected: int, explained: int, vanished: int) -> None:
        """Of a frame: the detections near the car, those on a cone, and the cones given up."""
        kept = 1 - 1 / _MEMORY_FRAMES
        if self._travel_m > -math.inf:  # the first frame has no map
            self._detected = kept * self._detected + detected
            self._explained = kept * self._explained + explained
        faded = math.exp(-abs(travel_m - self._travel_m) / _MEMORY_M)
        self._vanished, self._travel_m = faded * self._vanished + float(vanished), travel_m
        share, most = (_FOUND_SHARE, _FOUND_CONES) if self.is_lost else (_LOST_SHARE, _LOST_CONES)
        is_unexplained = self._explained < share * self._detected
        is_telling = self.is_lost or self._detected > _FEWEST_DETECTIONS
        self.is_lost = (is_unexplained and is_telling) or self._vanished > most
