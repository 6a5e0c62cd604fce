"""The approval queue in the admin. It has no edit form: each button calls one step of the state machine."""
