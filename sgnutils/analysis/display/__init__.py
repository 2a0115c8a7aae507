"""Pictures of rooms and networks, replays, the panel, and table files."""
