"""Verdicts, delivered in the forms that the options ask for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from launchbench.cli.console import out, print_json, warn
from launchbench.core import output_file, verdicts
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Report
from launchbench.report import junit, markdown
from launchbench.report.terminal import verdict_table
from launchbench.support.errors import InputError

STDOUT = Path("-")
_OF_ALL = ("comparisons", "reports", "coverage", "exit_code")


@dataclass(frozen=True)
class Output:
    strict: bool
    verbose: bool
    as_json: bool
    markdown: Path | None
    junit: Path | None
    inputs: Sequence[str] = ()

    def __post_init__(self) -> None:
        if [self.as_json, self.markdown == STDOUT, self.junit == STDOUT].count(True) > 1:
            raise InputError("only one of --json, --markdown and --junit can go to stdout")
        if self.markdown and self.junit and self.markdown.resolve() == self.junit.resolve():
            raise InputError("--markdown and --junit cannot go to one file")
        for file in filter(None, (self.markdown, self.junit)):
            output_file.check(file, *self.inputs)

    @property
    def wants_tables(self) -> bool:
        return not self.as_json and STDOUT not in (self.markdown, self.junit)

    def print_table(self, report: Report) -> None:
        verdict_table.print_report(report, out, strict=self.strict, everything=self.verbose)

    def write(self, file: Path, text: str) -> None:
        if file == STDOUT:
            print(text, end="")
            return
        with suppress(OSError):  # Writing then names the cause.
            file.parent.mkdir(parents=True, exist_ok=True)
        output_file.write(file, text.encode())

    def deliver(self, reports: Sequence[Report], config: Config, *, several: bool = False) -> int:
        """Print and write the reports, and return the exit code."""
        code, whole = verdicts.exit_code(reports, strict=self.strict), verdicts.merged(reports)
        # The other tracks of its night do not make up for a newest run that nothing can be said of.
        code = code if several else code or reports[0].exit_code(strict=self.strict)
        if self.as_json:
            document = verdicts.as_json(whole, strict=self.strict) | {"exit_code": code}
            if several or len(reports) > 1:
                document["reports"] = [verdicts.as_json(report, strict=self.strict) for report in reports]
            print_json({key: document[key] for key in _OF_ALL} if several else document)
        elif self.wants_tables:
            for report in reports:
                self.print_table(report)
            if len(reports) > 1:
                out.line()
                verdict_table.print_conclusion(whole, out, strict=self.strict, code=code, lead="In all: ")
        warn(*dict.fromkeys(warning for report in reports for warning in report.warnings))
        if undecided := sum(report.undecided for report in reports):
            warn(f"inconclusive verdicts: {undecided:,}")
        if self.markdown:
            pages = (markdown.as_markdown(report, config, strict=self.strict) for report in reports)
            self.write(self.markdown, "\n".join(pages))
        if self.junit:
            self.write(self.junit, junit.as_junit(reports, strict=self.strict))
        return code
