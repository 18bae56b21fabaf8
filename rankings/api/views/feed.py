"""The route for the feed of changes."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
