"""Signed configs: how a model and a policy get from a workstation to a terminal."""
