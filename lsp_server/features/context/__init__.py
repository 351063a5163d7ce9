"""The context policy: which documents a phase must load, and which it already holds.

The doors call `tool.context`, `problems.policy_problems` and `status.track_summaries`.
"""
