"""Evidence, and the judge that reads it. Nothing here knows which agent or mediator ran. Private."""
