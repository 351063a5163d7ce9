"""Listing what sessions wrote, and keeping, rejecting, staging or undoing it."""
