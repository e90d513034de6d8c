"""`advise` and `profile`. Their models stand in the chapters that teach them."""
