import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError

BOTH = ["billing", "refunds"]


@pytest.mark.parametrize(
    ("graph", "problem"),
    [
        ({"triage": BOTH, "billing": ["triage"]}, "E001.*cycle: triage → billing → triage"),
        ({"triage": BOTH, "billing": ["billing"]}, "E001.*cycle: billing → billing"),
        ({"triage": BOTH, "billing": ["refunds"]}, "E002.*billing → refunds is an edge between peers"),
        ({"triage": ["billing"], "billing": ["refunds"]}, "E003.*billing → refunds is a second level"),
        ({"triage": BOTH, "manager": ["triage"]}, "E004.*manager → triage"),
        ({"triage": [*BOTH, "legal"]}, "E005.*triage → legal leads to no registered specialist"),
        ({"triage": ["billing"]}, "E006.*refunds is registered"),
    ],
)
def test_the_system_check_refuses_any_graph_but_a_supervisor_and_its_specialists(configure, graph, problem):
    call_command("check")
    configure(graph=graph)
    with pytest.raises(SystemCheckError, match=problem):
        call_command("check")


def test_a_limit_for_an_agent_that_does_not_exist_is_refused(configure):
    configure(max_turns_of={"refund": 2})
    with pytest.raises(SystemCheckError, match=r"E007.*set for refund,"):
        call_command("check")
