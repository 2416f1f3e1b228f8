#!/usr/bin/env python
"""The same as the `aftermath` command."""

from aftermath.cli import main

if __name__ == "__main__":
    main()
