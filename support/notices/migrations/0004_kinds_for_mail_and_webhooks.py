from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0003_kind_for_failing_models"),
    ]

    operations = [
        migrations.AlterField(
            model_name="mailing",
            name="kind",
            field=models.CharField(
                choices=[
                    ("escalation", "Escalation"),
                    ("breaker_open", "Open breaker"),
                    ("daily_cap_spent", "Daily cap spent"),
                    ("queue_ageing", "Ageing queue"),
                    ("model_failing", "Failing model"),
                    ("new_approval", "New approval"),
                    ("approval_ageing", "Ageing approval"),
                    ("payout_unknown", "Unknown payout"),
                    ("payout_failed", "Refund not paid"),
                    ("books_differ", "Difference in the books"),
                    ("mail_set_aside", "Mail set aside"),
                    ("mail_undelivered", "Undelivered reply"),
                    ("mailbox_failing", "Failing mailbox"),
                    ("webhook_failing", "Failing webhook"),
                ],
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="notice",
            name="kind",
            field=models.CharField(
                choices=[
                    ("escalation", "Escalation"),
                    ("breaker_open", "Open breaker"),
                    ("daily_cap_spent", "Daily cap spent"),
                    ("queue_ageing", "Ageing queue"),
                    ("model_failing", "Failing model"),
                    ("new_approval", "New approval"),
                    ("approval_ageing", "Ageing approval"),
                    ("payout_unknown", "Unknown payout"),
                    ("payout_failed", "Refund not paid"),
                    ("books_differ", "Difference in the books"),
                    ("mail_set_aside", "Mail set aside"),
                    ("mail_undelivered", "Undelivered reply"),
                    ("mailbox_failing", "Failing mailbox"),
                    ("webhook_failing", "Failing webhook"),
                ],
                max_length=32,
            ),
        ),
    ]
