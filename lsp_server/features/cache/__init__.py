"""The result cache: an answer is replayed for as long as all that it came from is unchanged."""
