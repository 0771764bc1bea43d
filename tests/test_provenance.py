import csv
import io
import json
import socket
from datetime import UTC, datetime, timedelta

import c2pa
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from PIL import ExifTags, Image, PngImagePlugin
from support import SHARED, needs_shared, run_cli

from faketrace import FaketraceError, Scanner

IPTC = "http://cv.iptc.org/newscodes/digitalsourcetype/"


def saved(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def png_text(**chunks):
    info = PngImagePlugin.PngInfo()
    for key, text in chunks.items():
        info.add_text(key, text)
    return info


def xmp(attributes="", elements=""):
    return (
        '<?xpacket begin=""?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dcterms="http://purl.org/dc/terms/" '
        f'xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" {attributes}>{elements}'
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "HEIF", "AVIF"])
@pytest.mark.parametrize(
    ("packet", "extent"),
    [
        (xmp(f'i:DigitalSourceType="{IPTC}trainedAlgorithmicMedia"'), "wholly"),
        (xmp("", f'<i:DigitalSourceType rdf:resource="{IPTC}compositeSynthetic"/>'), "partly"),
        (xmp("", f"<i:DigitalSourceType>{IPTC}digitalCapture</i:DigitalSourceType>"), None),
    ],
    ids=["attribute", "resource", "camera"],
)
def test_the_iptc_source_type(scanner, astronaut, format, packet, extent):
    found = scanner.scan(saved(astronaut[:32, :32], format, xmp=packet)).provenance
    assert (found.declares_ai, len(found.declarations), found.credentials) == (extent, 1, None)


def test_a_declaration_comes_first_and_leaves_the_score_alone(scanner, astronaut, tmp_path):
    text = png_text(parameters="a private prompt\nSteps: 20, Sampler: Euler a, Seed: 1")
    (tmp_path / "a.png").write_bytes(saved(astronaut, "PNG", pnginfo=text))
    result, plain = scanner.scan(tmp_path / "a.png"), scanner.scan(astronaut)
    assert (result.verdict, result.score) == (plain.verdict, plain.score)
    assert result.provenance.declared_in == ("PNG parameters",)
    assert "private" not in result.model_dump_json()
    assert "declares itself made with AI" in run_cli("scan", tmp_path).stdout.splitlines()[1]


def test_settings_in_an_exif_comment(scanner, astronaut):
    exif = Image.Exif()
    comment = b"UNICODE\0" + "a cat\nSteps: 30, Sampler: DDIM".encode("utf-16-be")
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    found = scanner.scan(saved(astronaut[:32], "JPEG", exif=exif)).provenance
    assert found.declared_in == ("EXIF UserComment",)


def test_a_caption_about_ai_declares_nothing(scanner, astronaut):
    text = png_text(Description="Midjourney's founder explains Stable Diffusion", prompt="Smile!")
    assert scanner.scan(saved(astronaut[:32], "PNG", pnginfo=text)).provenance.declares_ai is None


@pytest.mark.parametrize("packet", [b"<broken", b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'])
def test_odd_xmp_is_passed_over(scanner, astronaut, packet):
    result = scanner.scan(saved(astronaut[:32], "JPEG", xmp=packet))
    assert (result.status, result.provenance.declarations) == ("ok", ())


def test_metadata_stays_text(astronaut, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = "=cmd()\x1b[2J\nfake line"
    (tmp_path / "a.jpg").write_bytes(saved(astronaut[:32], "JPEG", exif=exif))
    assert r"EXIF Software: =cmd()\x1b[2J\nfake line" in run_cli("scan", tmp_path).stdout
    (row,) = csv.DictReader(run_cli("scan", tmp_path, "--format", "csv").stdout.splitlines())
    assert row["software"].startswith("'=cmd()")


def test_remote_credentials_are_not_fetched(scanner, astronaut):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        packet = xmp(f'dcterms:provenance="http://127.0.0.1:{listener.getsockname()[1]}/a.c2pa"')
        found = scanner.scan(saved(astronaut[:32], "JPEG", xmp=packet)).provenance
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (found.credentials.state, found.credentials.problems) == ("remote", ())


def certificate(name, key, issuer, issuer_key):
    def named(text):
        return x509.Name.from_rfc4514_string(f"CN={text},O={text}")

    is_root, now = name == issuer, datetime.now(UTC)
    usage = x509.KeyUsage(not is_root, *[False] * 4, is_root, *[False] * 3)
    extensions = [
        x509.BasicConstraints(is_root, None),
        usage,
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
        *[x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.EMAIL_PROTECTION])] * (not is_root),
    ]
    day = timedelta(1)
    builder = x509.CertificateBuilder(
        named(issuer), named(name), key.public_key(), 1 + is_root, now - day, now + day
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=extension in extensions[:2])
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def test_signed_credentials_trust_and_tampering(scanner, astronaut, tmp_path):
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    (tmp_path / "root.pem").write_bytes(certificate("Root", root_key, "Root", root_key))
    signer = c2pa.Signer.from_callback(
        lambda data: key.sign(data, ec.ECDSA(hashes.SHA256())),
        c2pa.C2paSigningAlg.ES256,
        certificate("Test Studio", key, "Root", root_key).decode(),
    )
    action = {"action": "c2pa.created", "digitalSourceType": f"{IPTC}trainedAlgorithmicMedia"}
    manifest = {
        "claim_generator_info": [{"name": "Painter", "version": "2"}],
        "assertions": [{"label": "c2pa.actions", "data": {"actions": [action]}}],
    }
    file = io.BytesIO()
    with c2pa.Builder(json.dumps(manifest)) as builder:
        builder.sign(signer, "image/jpeg", io.BytesIO(saved(astronaut[:64], "JPEG")), file)
    signed = file.getvalue()

    found = scanner.scan(signed).provenance
    assert (found.declares_ai, found.declared_in) == ("wholly", ("Content Credentials",))
    own = found.credentials
    assert (own.state, own.signer_trusted) == ("valid", False)
    assert (own.signer, own.software) == ("Test Studio", "Painter 2")
    assert Scanner(trust=tmp_path / "root.pem").scan(signed).provenance.credentials.signer_trusted
    tampered = scanner.scan(signed[:-9] + bytes([signed[-9] ^ 1]) + signed[-8:]).provenance
    assert tampered.credentials.problems == ("assertion.dataHash.mismatch",)
    with pytest.raises(FaketraceError, match="no PEM certificate"):
        Scanner(trust=__file__.replace("test_provenance", "support"))


@needs_shared
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("c2pa/adobe-20220124-A.jpg", None),
        ("c2pa/adobe-20220124-C.jpg", ("valid", 1, ())),
        ("c2pa/adobe-20220124-CA.jpg", ("valid", 1, ())),
        ("c2pa/adobe-20220124-CACA.jpg", ("valid", 2, ())),
        ("c2pa/adobe-20220124-XCA.jpg", ("invalid", 1, ("assertion.dataHash.mismatch",))),
        ("c2pa/adobe-20220124-E-sig-CA.jpg", ("invalid", 1, ("claimSignature.mismatch",))),
        ("c2pa-python/video1.mp4", ("valid", 2, ())),
    ],
)
def test_the_public_test_files(scanner, name, expected):
    found = scanner.scan(SHARED / "formats" / name).provenance.credentials
    assert (found and (found.state, found.manifests, found.problems)) == expected
    assert not (found and found.signer_trusted)


@needs_shared
def test_files_without_credentials_are_not_said_to_have_any(scanner):
    folders = [f for f in (SHARED / "formats").glob("*/") if not f.name.startswith("c2pa")]
    results = [r for r in scanner.scan_all(folders) if r.provenance]
    assert len(results) > 40
    assert [r.path for r in results if r.provenance.credentials or r.provenance.declares_ai] == []
