"""The office's side of a fleet: its file and secrets, its servers, and what the terminals sent."""
