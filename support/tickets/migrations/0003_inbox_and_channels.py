import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_withheld_amounts"),
        ("tickets", "0002_corrections"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("size", models.PositiveIntegerField()),
            ],
            options={
                "ordering": ("name",),
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("body", models.TextField()),
                ("is_history", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "ordering": ("id",),
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rollout",
            fields=[
                ("intent", models.CharField(max_length=32, primary_key=True, serialize=False)),
                (
                    "mode",
                    models.CharField(
                        choices=[("off", "Off"), ("draft", "Draft only"), ("automatic", "Automatic")], max_length=16
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AlterModelOptions(
            name="ticket",
            options={
                "default_permissions": ("view",),
                "permissions": (
                    ("answer_ticket", "Can reply to and resolve tickets"),
                    ("set_rollout", "Can choose what triage answers by itself"),
                ),
            },
        ),
        migrations.AddField(
            model_name="message",
            name="click",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="held",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="message",
            name="nonce",
            field=models.CharField(max_length=64, null=True, unique=True),
        ),
        migrations.AddField(
            model_name="message",
            name="proof",
            field=models.CharField(
                blank=True,
                choices=[("reply_token", "a reply token"), ("dmarc", "DMARC"), ("link", "a confirmation link")],
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="stripped",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="abandoned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ticket",
            name="about",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="announced_status",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="ticket",
            name="assignee",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="ticket",
            name="by_mail",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ticket",
            name="draft",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="draft_question",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="email_key",
            field=models.TextField(db_index=True, default=""),
        ),
        migrations.AddField(
            model_name="ticket",
            name="handled_event",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="ticket",
            name="helped",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="needed_a_person",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ticket",
            name="reopened",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="ticket",
            name="reply_due_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="resolved_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="silent_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="ticket",
            name="unconfirmed",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="message",
            name="channel",
            field=models.CharField(
                blank=True,
                choices=[
                    ("api", "API"),
                    ("portal", "Portal"),
                    ("command", "Command"),
                    ("email", "Email"),
                    ("form", "Visitors' form"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(fields=["created_at"], name="ticket_created"),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(
                condition=models.Q(("reply_due_at__isnull", False)), fields=["reply_due_at"], name="ticket_due"
            ),
        ),
        migrations.AddIndex(
            model_name="ticket",
            index=models.Index(
                condition=models.Q(("silent_since__isnull", False)), fields=["silent_since"], name="ticket_silent"
            ),
        ),
        migrations.CreateModel(
            name="AttachmentContent",
            fields=[
                (
                    "attachment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="tickets.attachment",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="attachment",
            name="message",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attachments", to="tickets.message"
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="staff",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="note",
            name="ticket",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="tickets.ticket"
            ),
        ),
    ]
