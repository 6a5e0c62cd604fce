"""All that speaks to Stripe: payouts, the sync, webhooks and reconciliation."""
