"""The exceptions. An argument of the wrong type raises TypeError or OverflowError instead."""

from perfport._record import Record


class Diagnostic(Record):
    """One `file:line:column: severity: message` line."""

    file: str
    line: int
    column: int
    severity: str
    message: str


class Error(Exception):
    """The base of perfport's exceptions."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The lines of the message that point into a source file."""
        import re  # It would double the time that importing perfport takes.

        lines = re.findall(
            r"^(.+?):(\d+):(\d+): (error|warning|note): (.*)$", str(self), re.MULTILINE
        )
        return [
            Diagnostic(
                file=file, line=int(line), column=int(column), severity=severity, message=message
            )
            for file, line, column, severity, message in lines
        ]


class CompileError(Error):
    """The source was refused."""


class CallError(Error, ValueError):
    """An argument was refused, or the function stopped, as it does at an array's end."""


class DeviceError(Error, RuntimeError):
    """The device does not exist, cannot serve, or failed."""


class OutOfMemoryError(Error, MemoryError):
    """The arrays fit on no device that may be used."""
