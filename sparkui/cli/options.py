"""Declare a command's options as a list, and read those that are written as NAME=VALUE."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from engines.errors import UserError


def option(name: str, kind: Any, metavar: str | None, help_text: str) -> Parameter:
    annotation = Annotated[kind | None, Option(flag(name), metavar=metavar, help=help_text)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def give_options(command: Callable[..., None], options: Iterable[Parameter]) -> None:
    """Put options in place of a command's last parameter, **given, since Typer reads them from its signature."""
    vars(command)["__signature__"] = Signature([*list(signature(command).parameters.values())[:-1], *options])


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def named_values(texts: Iterable[str], name: str) -> dict[str, str]:
    return dict(split_pair(text, flag(name), "NAME=VALUE") for text in texts)


def split_pair(text: str, its_flag: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"{its_flag} {text} lacks an equals sign. Write it as {form}.")
    return name, value
