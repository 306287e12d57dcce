"""The off-lattice AB models (Stillinger, Head-Gordon and Hirshfeld 1993) and their three 3D forms."""
