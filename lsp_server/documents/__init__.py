"""Plans and citations: resolving their anchors, and checking, fixing and applying them."""
