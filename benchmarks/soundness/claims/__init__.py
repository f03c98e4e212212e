"""True identities and spoiled twins, labelled without any code from `derive`."""
