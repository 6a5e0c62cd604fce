"""The benchmark conversations, played against a real small model under llama-server."""
