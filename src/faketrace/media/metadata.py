"""The text that a still carries beside its pixels."""

from PIL import ExifTags, Image

_TAGS = (
    ExifTags.Base.Software,
    ExifTags.Base.ImageDescription,
    ExifTags.Base.Make,
    ExifTags.Base.Model,
)


def read_metadata(image: Image.Image) -> dict[str, str]:
    """By field, such as `EXIF Software`, `PNG parameters` or `XMP`."""
    found: dict[str, object] = (
        {f"PNG {key}": text for key, text in image.info.items()} if image.format == "PNG" else {}
    )
    found.pop("PNG XML:com.adobe.xmp", None)
    found["XMP"] = image.info.get("xmp")
    exif = image.getexif()
    found |= {f"EXIF {tag.name}": exif.get(tag) for tag in _TAGS}
    found["EXIF UserComment"] = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    # Dropping NULs also reads the ASCII in a UTF-16 comment, which is all that is looked for.
    texts = {
        key: v.decode(errors="replace") if isinstance(v, bytes) else v for key, v in found.items()
    }
    return {key: text.replace("\0", "") for key, text in texts.items() if isinstance(text, str)}
