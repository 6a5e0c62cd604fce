import pytest
from django.test import Client

from tests.channels.steps import sign_in_as
from tests.shop import ALICE
from tests.smtp import smtp_server


@pytest.fixture
def alice(db):
    return sign_in_as(ALICE)


@pytest.fixture
def support(staff, desk):
    client = Client()
    client.user = staff("Support")
    client.force_login(client.user)
    return client


@pytest.fixture
def smtp(settings):
    settings.DEFAULT_FROM_EMAIL = settings.REPLY_ADDRESS = "help@shop.example"
    with smtp_server(settings) as mailbox:
        yield mailbox
