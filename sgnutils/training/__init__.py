"""Training: settings, rollouts, PPO, the tuned extras, checkpoints and agents. No plots."""
