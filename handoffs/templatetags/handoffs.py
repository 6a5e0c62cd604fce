from django import template

from handoffs.budgets import dollars
from handoffs.log.outlines import one_line, outline
from handoffs.modes import mode_name
from handoffs.pages import badge

register = template.Library()
for function in (badge, dollars, mode_name, one_line, outline):
    register.filter(function.__name__, function)


@register.filter
def pairs(fields: dict[str, object]) -> list[tuple[str, object]]:
    """In a template, `fields.items` would find a field that is named so."""
    return list(fields.items())
