"""Parsing the command line. This uses the standard library alone, so that `--help` is instant."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from gtbandit import __version__
from gtbandit.cli.flags import COMMANDS, INPUT
from gtbandit.errors import InputError, closest, suggest
from gtbandit.phrases import quoted

DEFAULT_SEED = 0
FILES = 'cells or counts: .h5ad, .zarr, .h5mu, .loom, .csv, .tsv, .parquet or .xlsx; "-" is standard input'
READ = ("labels", "reference", "features", "arms", "target")  # The options that can name an input


@dataclass(frozen=True)
class Arguments:
    """A command, its files, and the options that were given, under their Python names."""

    command: str
    files: list[str]
    given: dict[str, Any]

    def get(self, key: str) -> Any:
        """An option's value, or None."""
        return self.given.get(key)

    def pick(self, *keys: str) -> dict[str, Any]:
        """Those of these options that were given, as keywords for the library."""
        return {key: self.given[key] for key in keys if key in self.given}

    def refuse(self, keys: Sequence[str], reason: str) -> None:
        """Refuse options that would have no effect."""
        if unused := [COMMANDS[self.command].flags[key].typed for key in self.pick(*keys)]:
            raise InputError(f"Leave out {' and '.join(unused)}: {reason}.")

    @property
    def inputs(self) -> list[str]:
        """Everything that may be a file to read."""
        return [*self.files, *self.pick(*READ).values()]

    def line(self) -> str:
        """A command that gives the same answer. Where the answer went, and who computed it, are left out."""
        command = COMMANDS[self.command]
        words = ["gtbandit", self.command, *(f"./{name}" if name[:1] == "-" != name else name for name in self.files)]
        for key, flag in ((INPUT if command.counts else {}) | command.options).items():
            value = self.get(key)
            if value is True:
                words.append(flag.typed)
            elif value is not None:
                for one in map(str, value if isinstance(value, list) else [value]):
                    words += [f"{flag.typed}={one}"] if one[:1] == "-" != one else [flag.typed, one]
        return shlex.join(words)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = message.removeprefix("argument ").replace(": needs", " needs").removesuffix(".")
        message = message.replace("the following arguments are required:", "This command needs")
        raise InputError(f"{message}. See: {self.prog} --help")


def parse(argv: Sequence[str]) -> Arguments:
    """The arguments, checked as far as they can be without reading a file."""
    if not argv or argv[0] not in COMMANDS:
        _no_command(argv)
    name, parser = argv[0], _command_parser(argv[0])
    flags = [flag.typed for flag in COMMANDS[name].flags.values()]
    for word in argv[1 : argv.index("--") if "--" in argv else None]:
        if word.startswith("--") and (flag := word.partition("=")[0]) not in (*flags, "--help"):
            like = closest(flag, flags, cutoff=0.7)
            parser.error(f"{name} has no option {flag}" + (f". The nearest is {like}" if like else ""))
    given = vars((parser.parse_args if "--" in argv else parser.parse_intermixed_args)(argv[1:]))
    files = given.pop("files", [])
    args = Arguments(name, files, ({"rng": DEFAULT_SEED} if "--seed" in flags else {}) | given)
    if args.inputs.count("-") > 1:
        raise InputError('Standard input ("-") can be read only once. Give the other input as a file.')
    if "" in (*args.inputs, *args.pick(*COMMANDS[name].outputs).values()):
        raise InputError("A file's name is empty. Check the variables in the command.")
    return args


def _no_command(argv: Sequence[str]) -> NoReturn:
    listed = "\n".join(f"  {name:<10}{command.purpose}" for name, command in COMMANDS.items())
    parser = _Parser(
        prog="gtbandit",
        usage="gtbandit COMMAND [FILE ...] [options]",
        description=f"What to sequence next for a single-cell atlas.\n\ncommands:\n{listed}",
        epilog="try:\n  gtbandit plan --demo --cells 20000\n  gtbandit plan --help",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gtbandit {__version__}")
    parser.add_argument("--schema", action="store_true", help="print the JSON Schema of --format json and exit")
    if parser.parse_known_args(argv[:1])[0].schema:
        from importlib.resources import files

        print(files("gtbandit.cli").joinpath("schema.json").read_text(encoding="utf-8"), end="")
        parser.exit()
    if argv and not argv[0].startswith("-"):
        raise InputError(f'Unknown command "{argv[0]}". {suggest(argv[0], COMMANDS)}')
    parser.error(f"Start with a command: {quoted(COMMANDS, most=len(COMMANDS))}")


def _command_parser(name: str) -> _Parser:
    command = COMMANDS[name]
    parser = _Parser(
        prog=f"gtbandit {name}",
        usage=f"gtbandit {name} {'[FILE ...]' if command.counts else 'FILE'} [options]",
        description=f"{command.purpose.capitalize()}. Defaults are in brackets.",
        epilog=f"example:\n  gtbandit {name} {command.example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,  # --arm and --arms are different options.
    )
    if command.counts:
        parser.add_argument("files", metavar="FILE", nargs="*", help=FILES)
    else:
        parser.add_argument("files", metavar="FILE", nargs="*", help="the batch's expression: .h5ad or .zarr")
    for title, flags in command.groups.items():
        group = parser.add_argument_group(title)
        for key, flag in flags.items():
            group.add_argument(*(["-o"] if key == "output" else []), flag.typed, **flag.keywords)
    return parser
