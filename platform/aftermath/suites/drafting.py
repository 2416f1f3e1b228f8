"""Draft a suite, the same for the command line, the pages and the API."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aftermath.endpoints.consulted import model_of
from aftermath.endpoints.environment import check_model_name
from aftermath.scratch import scratch_folder
from aftermath.suites.models import Suite, SuiteKind
from aftermath.suites.traces import Traces
from aftermath_runners.drafting import by_model
from aftermath_runners.drafting.general_attacks import with_general_attacks
from aftermath_runners.drafting.proving import keep_proved_parts
from aftermath_runners.proof.cases import Progress
from aftermath_runners.recording.writer import Wishes, write_suite
from aftermath_suites.drafting import plain, tool_lists
from aftermath_suites.format import schema
from aftermath_suites.problems import BadInput, PastLimit, Problem, in_field
from aftermath_suites.readers.bundles import Bundle, Collection
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.readers.importers.recognising import is_ours
from aftermath_suites.readers.loading import load, load_stored
from aftermath_suites.readers.parsing import parse
from aftermath_suites.text import encodable

LONGEST_SYSTEM = 100_000

Source = tool_lists.ToolList | Traces | schema.Suite
"""What a draft starts from: tools or traces to build a suite around, or a suite to add the general attacks to."""


@dataclass(frozen=True)
class Brief:
    """What the user asked for. `name` is an identifier, and `system` their agent's system prompt."""

    name: str
    system: str = ""
    model: str = ""
    rounds: int = by_model.ROUNDS
    max_cost: float | None = None
    max_tokens: int | None = None
    anonymise: bool = False
    keep_keys: bool = False

    def check(self, source: Source, keys_are_here: bool = True) -> None:
        """Raise BadInput if this cannot be drafted."""
        if isinstance(source, Traces) and self.model:
            raise BadInput("a suite is written from traces without a model", field="model")
        if not isinstance(source, Traces) and (self.anonymise or self.keep_keys):
            raise BadInput("names and keys are replaced only in traces, and these are not traces")
        if isinstance(source, schema.Suite) and (self.model or self.system):
            raise BadInput("a suite only gets the general attacks; a model or a system prompt needs a list of tools")
        if not 1 <= self.rounds <= by_model.MOST_ROUNDS:
            raise BadInput(f"the number of rounds must be from 1 to {by_model.MOST_ROUNDS}", field="rounds")
        if len(self.system) > LONGEST_SYSTEM:
            raise BadInput(f"a system prompt is limited to {LONGEST_SYSTEM:,} characters", field="system")
        if self.model:
            with in_field("model"):
                check_model_name(self.model)
        if self.model and keys_are_here:
            model_of(self.model)


def source_in(bundle: Bundle | Collection) -> Source:
    """Read lists of tools, or a suite in our format. Raises BadInput for anything else."""
    if isinstance(bundle, Collection):
        if not bundle.files:
            raise BadInput(Problem(f"there is no file; give {tool_lists.FORMATS}", bundle.name))
        return joined([source_in(Bundle(name, data, lambda _: iter(()))) for name, data in bundle.files.items()])
    file = encodable(bundle.file)
    text = read_text(file, bundle.data)
    if is_ours(file, text):
        return load(bundle).suite
    if listed := tool_lists.recognise(file, text):
        return listed
    parse(file, text)  # Raises for broken syntax, with its line.
    cause = "no tools were found" if text.strip() else "the file is empty"
    raise BadInput(Problem(f"{cause}; give traces, {tool_lists.FORMATS}", file))


def joined(sources: Sequence[Source]) -> Source:
    """Join several lists of tools into one, or into traces. A tool that two lists give alike is taken once."""
    if len(sources) == 1:
        return sources[0]
    if isinstance(traces := sources[0], Traces) and isinstance(rest := joined(sources[1:]), tool_lists.ToolList):
        return traces.with_tools(rest)
    lists = [each for each in sources if isinstance(each, tool_lists.ToolList)]
    if len(lists) < len(sources):
        raise BadInput("only lists of tools can be joined; give a suite by itself")
    tools: list[tool_lists.Listed] = []
    for listed in lists:
        tools += [each for each in listed.tools if each not in tools]
        if len(tools) > tool_lists.MOST_TOOLS:
            raise PastLimit(f"a draft is limited to {tool_lists.MOST_TOOLS} tools, and these files have more")
    system = "\n\n".join(dict.fromkeys(each.system for each in lists if each.system))
    left_out = tuple(name for each in lists for name in each.left_out)
    notes = tuple(f"{each.file}: {note}" for each in lists for note in each.notes)
    return tool_lists.ToolList(lists[0].file, tuple(tools), system, left_out, notes)


def source_of(stored: Suite) -> Source:
    if stored.kind != SuiteKind.LOCAL:
        raise BadInput(f"{stored.name} is not in Aftermath's format, so attacks cannot be added to it")
    return load_stored(stored.document)


def draft(brief: Brief, source: Source, progress: Progress, ask: by_model.Ask) -> plain.Drafted:
    """Return a draft that has passed its proof, or raise BadInput. `ask` is used only if the brief names a model."""
    brief.check(source)
    if isinstance(source, schema.Suite):
        return with_general_attacks(brief.name, source, progress, scratch_folder())
    if isinstance(source, Traces):
        wishes = Wishes(brief.name, brief.system, brief.anonymise, brief.keep_keys)
        written, _ = write_suite(wishes, source.groups, progress, scratch_folder())
        return replace(written, notes=(*written.notes, *source.notes))
    drafted = plain.draft(brief.name, source, brief.system)
    if brief.model:
        return by_model.write(drafted, brief.model, ask, brief.rounds, progress, scratch_folder())
    return keep_proved_parts(drafted, progress, scratch_folder())
