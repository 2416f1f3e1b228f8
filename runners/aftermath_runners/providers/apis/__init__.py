"""One module for each model API, and for each cloud that serves one."""
