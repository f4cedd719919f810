"""The line that a policy of version 2 is shown: from the car, through the lane in sight."""
