"""Training: settings, rollouts, PPO, the supervised extras, checkpoints and agents. No plots."""
