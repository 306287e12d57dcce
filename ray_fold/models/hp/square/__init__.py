"""A beam search for the square lattice alone, which judges partial folds by weights that were learned."""
