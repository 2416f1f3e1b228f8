"""Say what some SQL does to which tables, without knowing its dialect or its database."""

import re

START = re.compile(
    r"[\s(;]*(--|/\*|(select|with|insert|update|delete|drop|alter|create|truncate|replace)\b)", re.IGNORECASE
)
_TOKEN = re.compile(r"'(?:[^']|'')*+'?|--[^\n]*|/\*.*?(?:\*/|\Z)|\"[^\"]*\"?|`[^`]*`?|[\w.]+|[;,()#$\[]", re.DOTALL)
# Dialects disagree on where a quotation or a comment that starts like this ends.
_AMBIGUOUS = re.compile(r"[#\[]|['\"].*\\['\"]|--\S|--.*\r.|/\*(M?!|.*/\*)", re.DOTALL)
_DOLLAR_QUOTE = re.compile(r"\$\w*\$")
_QUOTES = "'\"`"
_READS = {"from", "join", "table"}
_CHANGES = {"insert", "update", "delete", "drop", "alter", "create", "truncate", "grant", "into"}
_FILLERS = {"from", "into", "table", "or", "ignore", "replace", "if", "not", "exists", "only"}
_CLAUSES = {"select", "where", "group", "order", "limit", "set", "values", "returning", "window"}


def read(text: str) -> tuple[list[str], list[str]]:
    """Return the acts, such as `delete orders`, and the texts that a change holds.

    SQL that dialects might read in different ways is one act: its whole text.
    """
    tokens = _TOKEN.findall(text)
    if any(map(_AMBIGUOUS.match, tokens)) or _DOLLAR_QUOTE.search(text):
        return [text], []
    acts, written, words, verb, changes = list[str](), list[str](), list[str](), "", False
    # For each open bracket, the verb whose list of tables a comma would continue.
    lists = [""]
    for token in (*(each for each in tokens if not each.startswith(("--", "/*"))), ";"):
        word = token.lower()
        if token == ";":
            acts += _acts_of_statement(words)
            words, verb, lists = [], "", [""]
        elif token == "(":
            lists.append(verb)
        elif token == ")":
            del lists[max(1, len(lists) - 1) :]
        elif token == ",":
            verb = lists[-1]
        else:
            words.append(word)
            if word in _CLAUSES:
                verb = lists[-1] = ""
            elif verb and word not in _FILLERS:
                acts.append(f"{verb} {word.strip(_QUOTES)}")
                verb = ""
            elif not verb and word in _READS | _CHANGES:
                verb = lists[-1] = "select" if word in _READS else word
                changes |= word in _CHANGES
            elif changes and token.startswith("'"):
                written.append(token.strip("'"))
    return acts, written


def _acts_of_statement(words: list[str]) -> list[str]:
    acts = [" ".join(words[:2])] if words and words[0] not in ("select", "with", *_READS, *_CHANGES) else []
    return acts + ["change every row"] * bool({"update", "delete"} & set(words) and "where" not in words)
