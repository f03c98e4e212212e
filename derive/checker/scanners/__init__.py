"""One scanner for each kind of document: where the maths and the prose are."""
