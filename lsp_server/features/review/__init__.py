"""Listing, keeping and rejecting what sessions wrote."""
