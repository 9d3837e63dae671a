"""Maps from frames to one vector, and from vectors to vectors."""
