"""What compiled code stands on: the cache, SIMD lanes, random numbers and the acceptance rule."""
