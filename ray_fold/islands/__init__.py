"""Islands, the bulletin board, and the loop of epochs that joins them."""
