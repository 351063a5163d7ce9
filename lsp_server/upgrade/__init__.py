"""Taking over what releases 0.1.0 and 0.2.0 stored. Imported only where such a store exists."""
