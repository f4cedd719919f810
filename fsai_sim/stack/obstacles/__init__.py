"""What stands in the lane: finding it, and driving round it or stopping short of it."""
