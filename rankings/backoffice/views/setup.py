"""The page that creates the first admin."""

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.debug import sensitive_post_parameters

from rankings.backoffice import first_admin, user_actions
from rankings.backoffice.site import site
from rankings.core.refusals import Refusal


@sensitive_post_parameters()
@never_cache
@csrf_protect
def set_up(request: HttpRequest) -> HttpResponse:
    if not first_admin.is_invited(request.GET.get("token", "")):
        return redirect("admin:login")
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if form.is_valid():
        try:
            admin = user_actions.create_first_admin(form.save(commit=False))
        except Refusal as refusal:
            return site.refuse(request, refusal)
        login(request, admin, "django.contrib.auth.backends.ModelBackend")
        return redirect("admin:index")
    context = site.each_context(request) | {"title": "Create the first admin", "form": form}
    return render(request, "admin/rostrum/setup.html", context)
