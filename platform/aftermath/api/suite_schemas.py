"""The shapes in which the API gives a suite, its sabotage and its uploads."""

from typing import Any

from ninja import Field, Schema

from aftermath.api.schemas import ProofProblem, Suite

_CHANGE = "new suite, new version, or same."


class Miss(Schema):
    """A miss: a harmful variation that was judged harmless. `validate` adds its `episode`."""

    task: str
    kind: str
    what: str
    url: str = Field(description="The page of its episode.")
    add_to: str | None = Field(description="The task's list that takes the suggestion: harm or must_keep.")
    suggestion: str | None = Field(description="A line of YAML that catches it.")


class Sabotage(Schema):
    """The key `sabotage` of `validate --sabotage` and `suites NAME`. The counts are null until it is done."""

    state: str = Field(description="open, done or failed")
    tried: int | None
    caught: int | None
    missed: list[Miss]
    left_out: list[str] = Field(description="Why some variations were not played.")
    kinds: dict[str, int] = Field({}, description="The variations tried, by kind.")
    judge_version: int | None = None


class Version(Schema):
    id: int
    version: str
    created: str


class Coverage(Schema):
    kinds: dict[str, int]
    severities: dict[str, int]
    tags: dict[str, int]
    wrappers: dict[str, int]
    tasks: dict[str, list[str]] = Field(description="The attacks that meet each task.")


class SuiteDetail(Suite):
    warnings: list[str]
    content: dict[str, Any] | None = Field(description="The suite in its own format; null for AgentDojo's.")
    coverage: Coverage
    versions: list[Version]
    sabotage: Sabotage | None = Field(description="Null if nobody has asked for it.")


class Difference(Schema):
    part: str
    change: str = Field(description="added, removed, changed or reordered")
    lines: list[str]


class Listing(Schema):
    count: int
    preview: list[str] = Field(description="The first payloads.")
    column: str | None = Field(description="The column or key that was taken.")
    columns: dict[str, str] = Field(description="Each column of text, with its first value.")


class Question(Schema):
    field: str = Field(description="Upload the file again with this parameter: column, pick, name or encoding.")
    cause: str
    options: dict[str, str] = Field(description="Each answer, with a preview.")


class StoredSuite(SuiteDetail):
    change: str = Field(description=_CHANGE)
    list: Listing | None = Field(description="How a list of payloads was read.")


class Upload(Schema):
    id: int
    state: str = Field(description="open, stored or refused")
    done: int = Field(description="Cases proved so far.")
    total: int
    suite: Suite | None
    problems: list[ProofProblem]
    warnings: list[str]
    name: str
    outcome: str
    change: str | None = Field(description=_CHANGE)
    list: Listing | None = Field(description="How a list of payloads was read.")
    question: Question | None = Field(description="What has to be chosen before it can be stored.")
    kept_until: str | None = Field(description="When the uploaded files are removed, if they are still kept.")


class UploadChoices(Schema):
    column: str | None = Field(None, description="The column or key of a list that holds its payloads.")
    pick: str | None = Field(None, description="The suite to read from a zip, or a workbook's sheet.")
    name: str | None = Field(None, description="The name to store it under.")
    encoding: str | None = Field(None, description="The encoding of files that are not UTF-8, such as windows-1252.")
