"""The shapes in which the API gives a suite's sabotage."""

from ninja import Field, Schema

from aftermath.api import schemas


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


class SuiteDetail(schemas.SuiteDetail):
    sabotage: Sabotage | None = Field(description="Null if nobody has asked for it.")
