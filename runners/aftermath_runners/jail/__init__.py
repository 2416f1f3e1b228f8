"""Running untrusted programs where they cannot reach the host. `commands.run` is all that a world needs."""
