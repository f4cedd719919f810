"""SLAM: where the car and the cones are."""
