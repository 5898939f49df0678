"""Terminals as the workstation sees them: named in a list, and reached over the user's own ssh."""
