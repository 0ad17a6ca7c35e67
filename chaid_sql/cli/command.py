"""The class of every command: Typer's, with its help in sections and one flag whose value may be left out."""

from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Give ``--bonferroni`` and ``--no-bonferroni`` a value, which Typer wants of a flag that can take one."""
        spelled = []
        for argument, following in zip(args, [*args[1:], ""], strict=False):
            if argument == "--no-bonferroni":
                spelled.append("--bonferroni=false")
            elif argument == "--bonferroni" and following.lower() not in ("all", "true", "false"):
                spelled.append("--bonferroni=true")
            else:
                spelled.append(argument)
        return super().parse_args(ctx, spelled)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the flags under their topics. Typer does so only through Rich, which is slow to load."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            topic = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(topic, []).append(record)
        for topic, records in sections.items():
            with formatter.section(topic):
                formatter.write_dl(records)
