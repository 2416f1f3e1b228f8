"""Learn a policy from good conversations, and try it on some that were held out."""
