"""What an operator needs of a running installation."""
