"""The one way that text is changed: checks, locks, the journal, editors and undo."""
