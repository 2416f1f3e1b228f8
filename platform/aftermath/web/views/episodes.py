from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from aftermath.results.documents import described, evidence_json
from aftermath.results.rates.measures import MEASURES
from aftermath.results.reports.incidents import account
from aftermath.results.searching import FLAGS, Search
from aftermath.runs.models import Episode
from aftermath.runs.reviews.queueing import present_reviews
from aftermath.web.paging import page_of_steps, step_named
from aftermath.web.timeline import Timeline
from aftermath_runners.providers.exchanges import whole

PAGE = 50


def _episode(key: int) -> Episode:
    return get_object_or_404(described(Episode.objects.select_related("run")), pk=key)


@require_GET
def episode_list(request: HttpRequest) -> HttpResponse:
    search = Search.parse(request.GET)
    # Paging over bare keys keeps the joins to one page's worth.
    page = Paginator(search.episodes().values_list("pk", flat=True), PAGE).get_page(request.GET.get("page"))
    context = {
        "search": search,
        "selection": search.selection,
        "page": page,
        "episodes": described(Episode.objects.filter(pk__in=list(page))).order_by("pk"),
        "measures": MEASURES.values(),
        "flags": [(name, title) for name, (title, _) in FLAGS.items()],
    }
    return render(request, "episodes/list.html", context)


@require_GET
def episode_detail(request: HttpRequest, episode_id: int) -> HttpResponse:
    episode, search = _episode(episode_id), Search.parse(request.GET)
    # Previous and next stay within the list that the reader came from.
    among = (search.episodes() if search.query() else episode.run.episodes.order_by("pk")).values_list("pk", flat=True)
    timeline = Timeline(episode)
    journal = timeline.journal
    timeline.page = page_of_steps(len(journal.steps), request.GET.get("page"), step_named(journal, request.GET))
    context = {
        "episode": episode,
        "account": account(episode),
        "timeline": timeline,
        "page": timeline.page,
        "query": search.query(),
        "previous": among.filter(pk__lt=episode.pk).last(),
        "next": among.filter(pk__gt=episode.pk).first(),
        "siblings": episode.job.episodes.exclude(pk=episode.pk).select_related("configuration").order_by("pk"),
        "review": present_reviews().filter(episode=episode).first() if episode.opinion else None,
        "past_verdicts": episode.past_verdicts.all(),
    }
    return render(request, "episodes/detail.html", context)


@require_GET
def episode_requests(request: HttpRequest, episode_id: int) -> HttpResponse:
    episode = _episode(episode_id)
    exchanges = episode.record.exchanges if episode.record else ()
    page = Paginator(exchanges, 1).get_page(request.GET.get("page"))
    shown = [whole(exchanges, page.number - 1)] if exchanges else []
    return render(request, "episodes/requests.html", {"episode": episode, "page": page, "shown": shown})


@require_GET
def episode_download(request: HttpRequest, episode_id: int) -> HttpResponse:
    disposition = content_disposition_header(True, f"aftermath-episode-{episode_id}.json")
    (evidence,) = evidence_json(Episode.objects.filter(pk=_episode(episode_id).pk), public=True)
    return JsonResponse(evidence, json_dumps_params={"indent": 1}, headers={"Content-Disposition": disposition})
