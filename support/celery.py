from celery import Celery

app = Celery("seamdesk")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # So that tasks sent from any thread use this app.
