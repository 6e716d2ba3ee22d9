"""A small document store. FastAPI writes its definition."""

from typing import Annotated

from fastapi import FastAPI, Form, HTTPException, Response, UploadFile

app = FastAPI(title="Documents")
documents: dict[str, dict] = {}


@app.post("/api/documents", status_code=201)
async def upload_document(file: UploadFile, folder: Annotated[str, Form()]):
    """Answers with no body: the new document's address is only in Location."""
    key = f"{folder}/{file.filename}"
    documents[key] = {"type": file.content_type, "bytes": await file.read()}
    return Response(status_code=201, headers={"Location": f"/api/documents/{key}"})


@app.post("/api/inspections")
async def inspect_files(files: list[UploadFile]):
    return [{"name": file.filename, "type": file.content_type, "size": file.size} for file in files]


@app.get("/api/documents/{key:path}")
def download_document(key: str):
    if key not in documents:
        raise HTTPException(404, "There is no such document.")
    return Response(documents[key]["bytes"], media_type=documents[key]["type"])
