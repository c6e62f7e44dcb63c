"""Which model learns as this group did? `fitkit compare` and `fitkit fit`, on the group's measures."""
