"""Playing episodes. Only `aftermath_runners.plugin` is public."""
