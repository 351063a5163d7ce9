"""`hashline hook`: from a client's payloads to the guard's events, and back."""
