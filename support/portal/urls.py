from django.urls import path

from support.portal import branding, entrance, views

app_name = "portal"
urlpatterns = [
    path("brand.css", branding.stylesheet, name="brand"),
    path("sign-in/", entrance.ask_for_a_link, name="sign_in"),
    path("sign-out/", entrance.leave, name="sign_out"),
    path("link/<str:token>/", entrance.follow_link, name="link"),
    path("write/", entrance.write_as_a_visitor, name="write"),
    path("check-your-email/", entrance.check_your_email, name="check_your_email"),
    path("tickets/", views.home, name="home"),
    path("tickets/<uuid:ticket_id>/", views.conversation, name="ticket"),
    path("tickets/<uuid:ticket_id>/thread", views.thread, name="thread"),
    path("tickets/<uuid:ticket_id>/click", views.click, name="click"),
    path("tickets/<uuid:ticket_id>/files/<uuid:attachment_id>", views.attachment, name="attachment"),
]
