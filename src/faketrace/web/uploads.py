"""Receiving uploads. They go to nameless temporary files, which not even a crash leaves behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from faketrace.report.views import Entry, file_name
from faketrace.web.jobs import Job, Jobs, Kind

_MAX_NAME = 255


@dataclass(frozen=True)
class Upload:
    name: str
    """Only ever shown."""
    file: BinaryIO


def form_schema(*optional: str) -> dict[str, Any]:
    """FastAPI would read a declared form before the queue could refuse it, so ours is described."""
    files = {name: {"type": "string", "format": "binary"} for name in ("file", *optional)}
    schema = {"type": "object", "properties": files, "required": ["file"]}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


async def enqueue(
    request: Request,
    jobs: Jobs,
    kind: Kind,
    work: Callable[[Job, dict[str, Upload]], Entry],
    *optional: str,
) -> Job:
    try:
        if not jobs.reserve():
            # Many clients read no answer until they have sent everything.
            async for _ in request.stream():
                pass
            raise HTTPException(429, "the queue is full; try again shortly", {"Retry-After": "2"})
        try:
            uploads = await _receive(request, {"file", *optional})
        except BaseException:
            jobs.release()
            await request.close()
            raise
    except ClientDisconnect:
        raise HTTPException(400, "the upload was broken off") from None
    return jobs.start(
        kind, lambda job: work(job, uploads), lambda: [u.file.close() for u in uploads.values()]
    )


async def _receive(request: Request, fields: set[str]) -> dict[str, Upload]:
    usage = f"send multipart/form-data, with a file's content in {' and '.join(sorted(fields))}"
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(400, usage)
    items = (await request.form(max_files=len(fields), max_fields=len(fields))).multi_items()
    uploads = {
        field: Upload(file_name(value.filename)[:_MAX_NAME], value.file)
        for field, value in items
        if isinstance(value, UploadFile) and field in fields
    }
    if "file" not in uploads or len(uploads) != len(items):
        raise HTTPException(400, usage)
    return uploads
