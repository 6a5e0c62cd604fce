"""Money: the approval queue, its audit trail and payouts. Nothing else pays or cancels."""
