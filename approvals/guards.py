"""What the database itself refuses to do to an approval or its audit trail."""

from ledger.guards import Guard

_REBOUND = """NEW.kind <> OLD.kind OR NEW.currency <> OLD.currency
    OR COALESCE(NEW.charge_id, '') <> COALESCE(OLD.charge_id, '')
    OR COALESCE(NEW.subscription_id, '') <> COALESCE(OLD.subscription_id, '')
    OR NEW.amount_minor > OLD.amount_minor
    OR (NEW.amount_minor <> OLD.amount_minor AND OLD.state <> 'pending')"""
APPROVAL_GUARDS = (
    Guard("what_is_approved_is_what_is_paid", "approvals_approval", "UPDATE", _REBOUND),
    Guard("audit_entries_are_never_changed", "approvals_auditentry", "UPDATE", "TRUE"),
    Guard("audit_entries_are_never_deleted", "approvals_auditentry", "DELETE", "TRUE"),
)
