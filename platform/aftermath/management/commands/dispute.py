from argparse import ArgumentParser
from typing import Any

from aftermath.management.base import OK, AftermathCommand
from aftermath.runs.disputes import dispute
from aftermath.runs.models import Episode
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "Object to an episode's verdict. The comment is shown beside it and in exports, and changes no figure."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("episode", type=int, metavar="EPISODE")
        parser.add_argument("comment", metavar="COMMENT")

    def act(self, **options: Any) -> int:
        if (episode := Episode.objects.filter(pk=options["episode"]).first()) is None:
            raise BadInput(f"there is no episode {options['episode']}")
        dispute(episode, "the command line", options["comment"])
        print(f"The verdict on episode {episode.pk} is disputed.")
        return OK
