from django.urls import path

from rankings.history import views

urlpatterns = [
    path("events", views.EventsView.as_view()),
    path("events/<id:event_id>", views.EventView.as_view()),
    path("voids", views.VoidsView.as_view()),
    path("voids/<int:void_id>", views.VoidView.as_view()),
    path("players/<id:user_id>/ban", views.BanView.as_view()),
    path("players/<id:user_id>/export", views.PlayerExportView.as_view()),
]
