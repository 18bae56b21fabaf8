"""A view that forgets to say who may call it."""

import pytest
from django.http import HttpResponse
from django.test import RequestFactory
from rest_framework.views import APIView

from rankings.api.access import PUBLIC, allow
from rankings.api.base import ApiView
from tests.client import bearer


@pytest.mark.parametrize("base", [ApiView, APIView])
def test_it_is_closed_to_the_public_and_to_every_key(key, base):
    class Forgetful(base):
        def post(self, request):
            return HttpResponse("secret")

        @allow(PUBLIC)
        def get(self, request):
            return HttpResponse("open")

    def status(method, headers):
        request = RequestFactory().generic(method, "/", headers=headers)
        return Forgetful.as_view()(request).status_code

    assert (status("POST", {}), status("POST", bearer(key))) == (401, 403)
    assert status("GET", bearer(key)) == 200
