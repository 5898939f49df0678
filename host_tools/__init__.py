"""`host-train`: the workstation side."""
