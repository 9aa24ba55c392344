"""What every command shares: errors and warnings as plain lines on standard error."""

import io
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

import click

from ..errors import FitError, InputError
from .console import Outlasting
from .rewording import reworded

ARGUMENTS = "qutsparse.arguments"  # the key of the whole command line in a context's `meta`
_BAD_INPUT = 2
_FAILED = 1
_INTERRUPTED = 130


class Program(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = ["qutsparse", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
        try:
            with (
                redirect_stdout(Outlasting(sys.stdout)),
                redirect_stderr(Outlasting(sys.stderr)),
                warnings.catch_warnings(),
            ):
                warnings.showwarning = partial(self._show_warning, ctx)
                return super().invoke(ctx)
        except InputError as error:
            message = self._reworded(str(error), ctx)
            code = _BAD_INPUT
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            code = _BAD_INPUT
        except FitError as error:
            message = self._reworded(str(error), ctx)
            code = _FAILED
        except MemoryError:
            message = "There is not enough memory for this work."
            code = _FAILED
        except KeyboardInterrupt:
            message = "Interrupted."
            code = _INTERRUPTED
        click.echo(f"Error: {message}", err=True)
        ctx.exit(code)

    def _reworded(self, message: str, ctx: click.Context) -> str:
        return reworded(message, self.commands[ctx.invoked_subcommand or ""])

    def _show_warning(self, ctx: click.Context, message: Any, *details: Any, **more: Any) -> None:
        click.echo(f"Warning: {self._reworded(str(message), ctx)}", err=True)
