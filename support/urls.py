from django.conf import settings
from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from approvals.stripe.webhooks import stripe_webhook
from support.api.routes import api
from support.operations.health import healthz
from support.operations.staff import StaffSignInForm

admin.site.site_header = admin.site.site_title = "Seamdesk"
admin.site.index_title = "Support desk"
admin.site.enable_nav_sidebar = False  # The header has the same links, and the tables need the width.
admin.site.login_form = StaffSignInForm

urlpatterns: list[URLPattern | URLResolver] = [
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("healthz", healthz),
    path("webhooks/stripe", stripe_webhook),
]
if settings.DEMO:
    urlpatterns += [path("", include("support.demo.urls")), path("tickets/", include("support.portal.urls"))]
else:
    admin.site.site_url = None
    urlpatterns.append(path("", RedirectView.as_view(pattern_name="admin:index")))

handler404 = "support.api.errors.not_found"
