"""Two text games, and the agents of Narasimhan et al. (2015). See docs/text_game.md."""
