"""What may be published: nothing in an output folder belongs to one participant."""
