from django.urls import path

from support.portal import views

app_name = "portal"
urlpatterns = [
    path("", views.home, name="home"),
    path("<uuid:ticket_id>/", views.conversation, name="ticket"),
    path("<uuid:ticket_id>/thread", views.thread, name="thread"),
]
