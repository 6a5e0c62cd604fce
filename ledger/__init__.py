"""The business's records: customers, subscriptions, orders, charges, refunds and reservations."""
