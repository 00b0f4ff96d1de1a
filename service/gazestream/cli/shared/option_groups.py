"""Options that are declared once, on the function that acts on them, for several commands."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

Command = Callable[..., Any]


def with_option_groups(**groups: Command) -> Callable[[Command], Command]:
    """Give a command the keyword-only parameters of these functions as its own options.

    Under each name, the command gets that function with the user's values filled in.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command)
        added = {
            name: [
                p for p in inspect.signature(group).parameters.values() if p.kind is p.KEYWORD_ONLY
            ]
            for name, group in groups.items()
        }

        @wraps(command)
        def run(*arguments: Any, **values: Any) -> Any:
            filled = {
                name: partial(group, **{p.name: values.pop(p.name) for p in added[name]})
                for name, group in groups.items()
            }
            return command(*arguments, **values, **filled)

        every = [p for p in own.parameters.values() if p.name not in groups]
        every += [p for parameters in added.values() for p in parameters]
        run.__signature__ = own.replace(parameters=every)  # type: ignore[attr-defined]
        run.__annotations__ = {
            p.name: p.annotation for p in every if p.kind is not p.POSITIONAL_ONLY
        }
        return run

    return decorate
