"""`faketrace trace`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from faketrace.cli import options
from faketrace.cli.trace_text import describe


def trace(
    image: Annotated[Path, typer.Argument(readable=False, help="A photo.")],
    reference: Annotated[
        Path | None,
        typer.Option(metavar="EARLIER", readable=False, help="An earlier copy of the same photo."),
    ] = None,
    face: Annotated[
        int, typer.Option(metavar="N", min=1, help="Which face, counting from the largest.")
    ] = 1,
    format: Literal["text", "json"] = "text",
    model: options.Models = None,
    device: options.Device = "auto",
) -> None:
    """Tell which tools edited a face, where, and in what order."""
    from faketrace.tracer import Tracer

    result = Tracer(model=model, device=device).trace(image, reference, face)
    print(result.model_dump_json(indent=2) if format == "json" else describe(result))
    raise typer.Exit(1 if result.status == "error" else 0)
