"""The routes for a board's groups."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
