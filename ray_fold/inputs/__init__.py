"""Reading what users bring: text files, FASTA, sequences and names."""
