"""From a plan's text to one frozen, typed, fully resolved plan."""
