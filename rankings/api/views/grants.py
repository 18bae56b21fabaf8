"""The routes for grants."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
