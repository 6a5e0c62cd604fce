"""Reading a whole Stripe account into the ledger, a page at a time."""

from tqdm import tqdm

from approvals.models import SyncCursor
from approvals.stripe import client
from approvals.stripe.storing import Store
from approvals.stripe.writing import Writer

# In this order, each record finds those that it names.
RESOURCES: dict[str, dict[str, object]] = {
    "customers": {},
    "subscriptions": {"status": "all"},
    "invoices": {"expand": ["data.payments"]},
    "charges": {},
    "refunds": {},
    "disputes": {},
}


def sync(*, restart: bool = False) -> Writer:
    """Continues from where an interrupted sync stopped. Storing a page twice changes nothing."""
    if restart:
        SyncCursor.objects.all().delete()
    store = Store(Writer(lenient=True))
    for resource, params in RESOURCES.items():
        cursor, _ = SyncCursor.objects.get_or_create(resource=resource)
        if cursor.done:
            continue
        with tqdm(desc=resource, unit=" records", mininterval=1) as progress:
            for page in client.pages(resource, cursor.after, **params):
                getattr(store, resource)(page)
                cursor.after = page[-1]["id"]
                cursor.save()
                progress.update(len(page))
        cursor.done = True
        cursor.save()
    SyncCursor.objects.all().delete()
    return store.writer
