"""What the car can sense: cones, rays, a lidar scan and its own motion."""
