"""Language models: how one is chosen, spoken to, and given up on. The agents' prompts live with the agents."""
