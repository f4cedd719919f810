"""What the 3D lidar and the camera look at: flat ground, the cones, and clutter beside them."""
