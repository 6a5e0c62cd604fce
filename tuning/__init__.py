"""Fine-tunes the embedding model on the shipped examples, for `make reader`. Only this needs PyTorch."""
