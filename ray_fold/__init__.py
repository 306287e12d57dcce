"""Find the lowest-energy folds of model proteins, and run the experiments around that."""
