"""Find damage by comparing an episode with its task's reference. Start at `losses`."""
