"""What a well-typed plan can still get wrong."""
