"""schemathesis, against the API's own OpenAPI document."""

import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from support.api.models import Scope, create_key

CHECKS = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]


def test_no_call_gives_a_server_error_or_an_answer_that_the_document_does_not_describe(shop, write):
    shop.order().load()
    ticket = write("Please refund the tuner")
    real = {"ticket_id": ticket.id, "approval_id": ticket.approval}
    headers = {"Authorization": f"Bearer {create_key('fuzzing', Scope.values)}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    operations, statuses = [found.ok() for found in schema.get_all_operations()], set()

    for operation in operations:
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        @given(cases, st.booleans())
        def call(case, with_real_ids):
            if with_real_ids:
                case.path_parameters = {name: real.get(name, value) for name, value in case.path_parameters.items()}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        call()
    assert (len(operations), {200, 404, 422} <= statuses) == (10, True)
