"""The routes that give players their tokens."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
