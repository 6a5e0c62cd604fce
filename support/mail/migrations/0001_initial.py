import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tickets", "0003_inbox_and_channels"),
    ]

    operations = [
        migrations.CreateModel(
            name="IncomingMail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(db_index=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("accepted", "Accepted"),
                            ("duplicate", "Duplicate"),
                            ("automatic", "Automatic"),
                            ("bounce", "Bounce"),
                            ("set_aside", "Set aside"),
                            ("dismissed", "Dismissed"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("fingerprint", models.CharField(max_length=64, null=True, unique=True)),
                ("envelope_to", models.TextField(blank=True)),
                ("sender", models.TextField(blank=True, verbose_name="from")),
                ("subject", models.TextField(blank=True)),
                ("header_id", models.CharField(blank=True, db_index=True, max_length=255)),
                ("references", models.TextField(blank=True)),
                ("answers_anothers_mail", models.BooleanField(default=False)),
                (
                    "message",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="incoming_mail",
                        to="tickets.message",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "incoming mail",
                "permissions": (("read_raw_mail", "Can download raw mail, which is not masked"),),
                "abstract": False,
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="MailboxCursor",
            fields=[
                ("mailbox", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("last_uid", models.PositiveBigIntegerField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="RawMail",
            fields=[
                (
                    "mail",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="raw",
                        serialize=False,
                        to="mail.incomingmail",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("address", models.TextField()),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "message",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tickets.message"
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tickets.ticket"
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="OutgoingMail",
            fields=[
                ("created_at", models.DateTimeField(db_index=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("reply", "Reply"),
                            ("sign_in", "Sign-in link"),
                            ("confirmation", "Confirmation link"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent"),
                            ("kept", "Not sent: no mail server"),
                            ("capped", "Not sent: too many automatic replies"),
                            ("failed", "Failed"),
                            ("bounced", "Bounced"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("to", models.TextField()),
                ("subject", models.TextField()),
                ("body", models.TextField(blank=True)),
                ("references", models.TextField(blank=True)),
                ("is_automatic", models.BooleanField(default=True)),
                ("reply_token", models.CharField(blank=True, db_index=True, max_length=32)),
                ("provider_id", models.CharField(blank=True, db_index=True, max_length=255)),
                ("sent_at", models.DateTimeField(null=True)),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mails",
                        to="tickets.message",
                    ),
                ),
                (
                    "ticket",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mails",
                        to="tickets.ticket",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "outgoing mail",
                "permissions": (("read_links", "Can read sign-in and confirmation links that were not sent"),),
                "abstract": False,
                "default_permissions": ("view",),
            },
        ),
        migrations.AddIndex(
            model_name="incomingmail",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="incomingmail_due"
            ),
        ),
        migrations.AddIndex(
            model_name="outgoingmail",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="outgoingmail_due"
            ),
        ),
    ]
