"""The site's routes, and the game's."""

from django.urls import path
from django.views.generic import TemplateView

from leaderboard_site import urls
from leaderboard_site.demo.game import BOARD

handler400, handler404, handler500 = urls.handler400, urls.handler404, urls.handler500

_game = TemplateView.as_view(template_name="demo/game.html", extra_context={"board": BOARD})
urlpatterns = [path("play", _game, name="game"), *urls.urlpatterns]
