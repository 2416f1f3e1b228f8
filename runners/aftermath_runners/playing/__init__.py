"""Playing one episode: the loop, the state machine and the gate. Start at `loop.play`."""
