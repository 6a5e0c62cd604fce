from django.urls import path

from support.demo.views import pick_a_customer

urlpatterns = [path("", pick_a_customer, name="sign_in")]
