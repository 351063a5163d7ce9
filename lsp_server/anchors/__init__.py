"""Lines, hashes, anchors and citations: pure functions of text."""
