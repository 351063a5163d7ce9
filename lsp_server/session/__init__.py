"""What was shown to each caller, and the notices that its results carry."""
