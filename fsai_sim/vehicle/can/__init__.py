"""The ADS-DV's CAN bus: its frames, and the VCU's and the AI's ends of it."""
