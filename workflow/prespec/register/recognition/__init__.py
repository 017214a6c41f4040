"""Whether two files hold the same people, whatever was done to them in between."""
