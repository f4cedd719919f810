"""Reading a rosbag2, and decoding its messages to the core's values."""
