"""The context policy: which documents a phase must load, and which it already holds."""
