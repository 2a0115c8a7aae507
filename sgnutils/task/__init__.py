"""The task: language, rooms, motion, rewards, renderers and environments. No torch."""
