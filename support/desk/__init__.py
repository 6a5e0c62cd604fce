"""Where triage meets the database: the run tasks, and the transaction that carries out its decisions."""
