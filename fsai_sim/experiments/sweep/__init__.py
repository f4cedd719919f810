"""Many races from one file, on all cores or on a cluster."""
