"""The routes for manual seasons."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
