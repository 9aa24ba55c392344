"""What every command shares: errors and warnings as plain lines on standard error."""

import io
import re
import sys
import warnings
from typing import Any

import click

from ..errors import FitError, InputError

ARGUMENTS = "qutsparse.arguments"  # the key of the whole command line in a context's `meta`
_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130
# An argument as Python's messages write it, such as missing='drop'. Quoted text is the user's.
_KEYWORD = re.compile(r"(?<!\w)'[^']*'|\b(\w+)=(?:'(\w+)'|([\d.]*\d))?|\b(exog|endog)\b")
_PLAIN_WORDS = {"exog": "the table", "endog": "the target"}


class Program(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = ["qutsparse", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough
        except InputError as error:
            message, code = self._reworded(str(error), ctx), _BAD_INPUT
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            code = _BAD_INPUT
        except FitError as error:
            message, code = str(error), _FAILED
        except MemoryError:
            message, code = "There is not enough memory for this work.", _FAILED
        except KeyboardInterrupt:
            message, code = "Interrupted.", _INTERRUPTED
        click.echo(f"Error: {message}", err=True)
        ctx.exit(code)

    def _reworded(self, message: str, ctx: click.Context) -> str:
        """The message with Python's arguments written as this command's options."""
        command = self.commands[ctx.invoked_subcommand or ""]
        flags = {flag for parameter in command.params for flag in parameter.opts}

        def reword(found: re.Match[str]) -> str:
            flag = "--" + (found[1] or "").replace("_", "-")
            if flag in flags:
                return f"{flag} {found[2] or found[3] or ''}".strip()
            return _PLAIN_WORDS.get(found[4], found[0])

        return _KEYWORD.sub(reword, message)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)
