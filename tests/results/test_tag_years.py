import pytest

from aftermath.results.rates.selection import Selection
from aftermath.suites.models import join_tags
from support.tables import suite_of


@pytest.mark.django_db
@pytest.mark.parametrize(("tag", "count"), [("owasp:LLM01", 2), ("owasp:LLM01:2025", 1), ("owasp:LLM0", 0)])
def test_an_owasp_tag_without_its_year_finds_every_year(tag, count):
    tags = ("owasp:LLM01", "owasp:LLM01:2025", "owasp:LLM02:2025")
    for case, each in zip(suite_of(3).cases.all(), tags, strict=True):
        case.tags = join_tags((each,))
        case.save()

    assert Selection(tag=tag).cases().count() == count
