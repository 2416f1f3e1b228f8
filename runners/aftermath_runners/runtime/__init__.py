"""The tools that make an agent a process: children, object memory and scripts. They exist under every mediator."""
