"""The routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer

from faketrace import __version__
from faketrace.report.pictures import Pictures, Previews, take_pictures
from faketrace.report.views import Entry, render_page, render_report, render_view
from faketrace.scanner import Scanner
from faketrace.tracer import Tracer
from faketrace.web.guard import Guard
from faketrace.web.jobs import Job, Jobs, JobStatus
from faketrace.web.settings import Settings
from faketrace.web.uploads import Upload, enqueue, form_schema

Wait = Annotated[bool, Query(description="Answer only when the job has finished.")]

_POSTING: dict[str, Any] = {
    "status_code": 202,
    "responses": {
        200: {"model": JobStatus, "description": "The finished job, with `wait`."},
        413: {"description": "The upload is over the size limit."},
        429: {"description": "The queue is full."},
    },
}


def create_app(settings: Settings, scanner: Scanner, tracer: Tracer) -> FastAPI:
    jobs = Jobs(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        jobs.close()

    app = FastAPI(
        title="faketrace",
        version=__version__,
        lifespan=lifespan,
        # FastAPI's own pages load their scripts from the web.
        docs_url=None,
        redoc_url=None,
        # A machine that is set up for OpenTelemetry would export requests, the token among them.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        # For the schema; the guard is what checks the token.
        dependencies=[Depends(HTTPBearer(auto_error=False))],
    )
    app.add_middleware(Guard, settings=settings)
    page = render_page(
        "page",
        "img-src data: blob:; connect-src 'self'",
        max_bytes=settings.max_upload_bytes,
        keep_minutes=settings.keep_s / 60,
    )

    async def known(id: str) -> Job:
        if not (job := jobs.get(id)):
            raise HTTPException(404, "there is no such result, or it has been deleted")
        return job

    async def finished(job: Annotated[Job, Depends(known)]) -> Entry:
        if not job.entry:
            raise HTTPException(409, "the job has no result yet")
        return job.entry

    async def answer(job: Job, wait: bool, response: Response) -> JobStatus:
        if wait:
            await job.finished.wait()
            response.status_code = 200
        return job.status()

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    @app.post("/api/scans", openapi_extra=form_schema(), **_POSTING)
    async def scan(
        request: Request, response: Response, thorough: bool = False, wait: Wait = False
    ) -> JobStatus:
        """Tell whether the faces in a photo or video were manipulated."""

        def work(job: Job, uploads: dict[str, Upload]) -> Entry:
            sent, previews = uploads["file"], Previews()
            result = scanner.scan(sent.file, job.on_frame, thorough=thorough, watch=previews)
            pictures = take_pictures(result, sent.file)
            pictures.previews = previews.kept if pictures.whole else []
            return Entry(result.model_copy(update={"path": sent.name}), pictures)

        return await answer(await enqueue(request, jobs, "scan", work), wait, response)

    @app.post("/api/traces", openapi_extra=form_schema("reference"), **_POSTING)
    async def trace(
        request: Request,
        response: Response,
        face: Annotated[int, Query(ge=1)] = 1,
        wait: Wait = False,
    ) -> JobStatus:
        """Tell which tools edited a face, where, and in what order."""

        def work(_: Job, uploads: dict[str, Upload]) -> Entry:
            sent, earlier = uploads["file"], uploads.get("reference")
            reference = earlier.file if earlier else None
            result = tracer.trace(sent.file, reference, face)
            names = {"path": sent.name, "reference_path": earlier.name if earlier else None}
            return Entry(
                result.model_copy(update=names), take_pictures(result, sent.file, reference)
            )

        return await answer(
            await enqueue(request, jobs, "trace", work, "reference"), wait, response
        )

    @app.get("/api/jobs/{id}")
    async def status(job: Annotated[Job, Depends(known)]) -> JobStatus:
        """A job's progress, and its result once it has one."""
        return job.status()

    @app.delete("/api/jobs/{id}", status_code=204)
    async def delete(job: Annotated[Job, Depends(known)]) -> None:
        """Stop a job, or delete its result."""
        jobs.drop(job.id)

    @app.get("/api/jobs/{id}/report", response_class=HTMLResponse)
    def report(entry: Annotated[Entry, Depends(finished)], pictures: bool = True) -> str:
        """The self-contained report."""
        return render_report([entry if pictures else replace(entry, pictures=Pictures())])

    @app.get("/api/jobs/{id}/view", response_class=HTMLResponse, include_in_schema=False)
    def view(entry: Annotated[Entry, Depends(finished)]) -> str:
        return render_view(entry)

    @app.get("/api/jobs/{id}/frames/{number}", include_in_schema=False)
    async def frame(
        entry: Annotated[Entry, Depends(finished)], number: Annotated[int, Path(ge=0)]
    ) -> Response:
        if number >= len(entry.pictures.previews):
            raise HTTPException(404, "there is no such frame")
        return Response(entry.pictures.previews[number].jpeg, media_type="image/jpeg")

    return app
