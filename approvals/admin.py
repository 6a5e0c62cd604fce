"""The limits on approvers are ordinary admin forms. The queue is in `approvals.queue`."""

from django.contrib import admin

from approvals.models import Approval, ApproverLimit, SecondSignature
from approvals.queue.admin import ApprovalAdmin

admin.site.register(Approval, ApprovalAdmin)


@admin.register(ApproverLimit)
class ApproverLimitAdmin(admin.ModelAdmin[ApproverLimit]):
    fields = ("approver", "currency", "amount")
    list_display = ("__str__", "currency")


@admin.register(SecondSignature)
class SecondSignatureAdmin(admin.ModelAdmin[SecondSignature]):
    list_display = ("currency", "__str__")
