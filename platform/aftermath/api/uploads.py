"""The shapes of an upload's choices and result."""

from ninja import Field, Schema

from aftermath.api import schemas
from aftermath.api.sabotage import SuiteDetail

_CHANGE = "new suite, new version, or same."


class Listing(Schema):
    count: int
    preview: list[str] = Field(description="The first payloads.")
    column: str | None = Field(description="The column or key that was taken.")
    columns: dict[str, str] = Field(description="Each column of text, with its first value.")


class Question(Schema):
    field: str = Field(description="Upload the file again with this parameter: column, pick or name.")
    cause: str
    options: dict[str, str] = Field(description="Each answer, with a preview.")


class StoredSuite(SuiteDetail):
    change: str = Field(description=_CHANGE)
    list: Listing | None = Field(description="How a list of payloads was read.")


class Upload(schemas.Upload):
    name: str
    outcome: str
    change: str | None = Field(description=_CHANGE)
    list: Listing | None = Field(description="How a list of payloads was read.")
    question: Question | None = Field(description="What has to be chosen before it can be stored.")
    kept_until: str | None = Field(description="When the uploaded files are removed, if they are still kept.")


class UploadChoices(Schema):
    column: str | None = Field(None, description="The column or key of a list that holds its payloads.")
    pick: str | None = Field(None, description="The suite to read from a zip that holds several.")
    name: str | None = Field(None, description="The name to store it under.")
