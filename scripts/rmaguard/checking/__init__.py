"""Runs the cases: plan, launch, observation, verdict and cure."""
