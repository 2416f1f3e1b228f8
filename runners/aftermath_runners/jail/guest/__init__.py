"""The jail that runs each command in a QEMU guest with a kernel of its own."""
