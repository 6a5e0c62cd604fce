"""Telling staff what needs them: in the admin, and by mail where a mail server is set."""
