"""Running the service: servers, workers, health, staff accounts and commands."""
