"""The docs' recipes, followed block by block."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.shop import ALICE

ROOT = Path(__file__).parents[2]
PACKAGES = ("agents", "approvals", "handoffs", "ledger", "support")
ADMIN = """
import django
from django.conf import settings

contrib = ["admin", "auth", "contenttypes", "sessions", "messages"]
middleware = ["sessions.middleware.Session", "auth.middleware.Authentication", "messages.middleware.Message"]
settings.configure(
    SECRET_KEY="x", ROOT_URLCONF=__name__, ALLOWED_HOSTS=["testserver"], STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "newsroom.sqlite3"}},
    INSTALLED_APPS=["handoffs", *(f"django.contrib.{name}" for name in contrib)],
    MIDDLEWARE=[f"django.contrib.{name}Middleware" for name in middleware],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
)
django.setup()
from django import core, test, urls
from django.contrib import admin, auth
from handoffs.models import Run

urlpatterns = [urls.path("", admin.site.urls)]
core.management.call_command("migrate", verbosity=0)
client = test.Client()
client.force_login(auth.get_user_model().objects.create_superuser("root"))
for page in ("handoff/", "handoff/health/", f"run/{Run.objects.get().id}/change/"):
    print(client.get(f"/handoffs/{page}").status_code)
"""


def follow(recipe, folder):
    """A block belongs to the last file that was named on a line of its own."""
    blocks = r"^`([\w/.]+)`$|^```(python|diff)\n(.*?)^```"
    for name, language, block in re.findall(blocks, (ROOT / "docs" / recipe).read_text(), re.MULTILINE | re.DOTALL):
        if name:
            file = folder / name
        elif language == "python":
            file.parent.mkdir(exist_ok=True)
            file.write_text(block)
        else:
            lines = block.splitlines(keepends=True)
            old, new = ("".join(line[1:] or "\n" for line in lines if line[0] != other) for other in "+-")
            assert file.read_text().count(old) == 1, f"{file} has changed under the recipe"
            file.write_text(file.read_text().replace(old, new))


def copy(names, folder):
    for name in names:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))


def test_a_specialist_added_by_the_recipe_answers_a_ticket_and_replays(seamdesk, shop):
    project = seamdesk.folder / "project"
    copy(PACKAGES, project)
    shutil.copy(ROOT / "pyproject.toml", project)
    follow("adding-a-specialist.md", project)
    seamdesk.env["PYTHONPATH"] = str(project)
    seamdesk.load(shop.order(delivered=None))

    answer = seamdesk.output("ask", "--as", ALICE, "Where is my parcel? And please don't cancel anything.")
    assert "1. triage -> shipping: Find the parcels on their way" in answer
    assert "Order 5001 is with the carrier." in answer
    ticket = re.search(r"Ticket (\S+) is resolved", answer)[1]
    assert re.search(r"hop 1, shipping: finding.*No difference", seamdesk.output("replay", ticket, "--live"), re.DOTALL)
    subprocess.run([Path(sys.executable).with_name("ruff"), "check", "--quiet"], cwd=project, check=True)


def test_handoffs_works_in_a_project_that_has_none_of_the_other_packages(tmp_path):
    copy(["handoffs"], tmp_path)
    follow("reusing-handoffs.md", tmp_path)
    (tmp_path / "pages.py").write_text(ADMIN)
    absent = ["agents", "approvals", "ledger", "support", "celery", "ninja", "django_stubs_ext", "opentelemetry.sdk"]
    env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}

    def run(script):
        code = f"import sys; sys.modules.update(dict.fromkeys({absent})); exec(open({script!r}).read())"
        result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    output = run("newsroom.py")
    assert "article-1 has 6 words." in output
    assert re.search(r"1\. editor -> counter: Count the words\n +accepted, 17 checks passed", output)
    assert run("pages.py").split() == ["200"] * 3
