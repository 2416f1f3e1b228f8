"""Policies for the `learned` mediator, stored so that no worker reads a path. `runs.models` exports the class."""

from django.db import models

from aftermath_runners.mediators.learned import files


class StoredPolicy(models.Model):
    """A policy's text. Its name ends in the text's hash, so results from before and after an edit are never pooled."""

    name = models.CharField(max_length=100, unique=True)
    text = models.TextField()

    def __str__(self) -> str:
        return self.name

    @property
    def mediator(self) -> str:
        return f"learned:policy={self.name}"


def _stored_text(name: str) -> str | None:
    return StoredPolicy.objects.filter(name=name).values_list("text", flat=True).first()


files.stores.append(_stored_text)


def store_policy(file: str, text: str) -> StoredPolicy:
    """Raises BadInput if the text is not a policy."""
    return StoredPolicy.objects.get_or_create(name=files.name_for(file, text), defaults={"text": text})[0]


def with_policies_stored(spec: str) -> str:
    """Store each policy file that a command's mediator names, and name the stored policy in its place."""
    spec = files.with_files_read(spec)
    for _, name in files.OPTION.findall(spec):
        StoredPolicy.objects.get_or_create(name=name, defaults={"text": files.text_of(name) or ""})
    return spec


def learned_from(spec: str) -> set[str]:
    """Return the marks of the tasks that a mediator's policies were learned from."""
    return {mark for _, name in files.OPTION.findall(spec) for mark in files.find(name).learned_from.split()}
