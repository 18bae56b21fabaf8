"""The route for long lists of friends."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
