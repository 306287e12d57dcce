"""Results as Parquet datasets, and checkpoints."""
