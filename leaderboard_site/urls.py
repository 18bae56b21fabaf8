"""Every route, by its prefix."""

from django.urls import include, path, register_converter

from leaderboard_site import errors
from leaderboard_site.monitoring import views as monitoring
from rankings.core.url_ids import IdConverter

register_converter(IdConverter, "id")

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error

urlpatterns = [
    path("", include("rankings.pages.urls")),
    path("admin/", include("rankings.backoffice.urls")),
    path("v1/", include("rankings.api.urls")),
    path("healthz", monitoring.healthz),
    path("readyz", monitoring.readyz),
    path("metrics", monitoring.metrics),
]
