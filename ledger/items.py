"""Order lines. One value names them in an order, a reservation and a refund."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict


class Item(BaseModel):
    """Known by name, options and price, so a file that reorders its lines changes nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    options: str = ""
    quantity: int
    unit_minor: int

    def times(self, quantity: int) -> "Item":
        return self.model_copy(update={"quantity": quantity})

    @property
    def label(self) -> str:
        name = f"{self.name} ({self.options})" if self.options else self.name
        return name if self.quantity == 1 else f"{self.quantity} × {name}"


def units(items: Iterable[Item]) -> Counter[Item]:
    """How many there are of each single item, for adding and subtracting."""
    counted: Counter[Item] = Counter()
    for item in items:
        counted[item.times(1)] += item.quantity
    return counted


def as_items(counted: Counter[Item]) -> tuple[Item, ...]:
    return tuple(item.times(quantity) for item, quantity in counted.items() if quantity > 0)


def price_of(items: Iterable[Item]) -> int:
    return sum(item.quantity * item.unit_minor for item in items)


def load_items(stored: Iterable[dict[str, Any]]) -> tuple[Item, ...]:
    return tuple(Item.model_validate(item) for item in stored)


def dump_items(items: Iterable[Item]) -> list[dict[str, Any]]:
    return [item.model_dump() for item in items]
