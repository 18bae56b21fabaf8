"""An erasure's reach into the files that wait for an admin to confirm them."""

import io
import re
from zipfile import is_zipfile

from rankings.backoffice.models import Upload, UploadPreview
from rankings.jobs.models import Run
from rankings.privacy.personal_data import ErasedPlayer, eraser

DISCARDED = "The uploaded file is no longer kept. Upload it again."


@eraser
def erase_from_uploads(player: ErasedPlayer) -> None:
    """Discards each file and preview that may name the player: a file can be uploaded again."""
    # No quoting, escape or usual encoding changes these characters.
    telltales = {
        max(re.split(r"[^a-z0-9]", text.lower()), key=len)
        for text in (player.user_id, player.user_name)
    }
    for upload in Upload.objects.all():
        data = b"".join(upload.parts.order_by("pk").values_list("data", flat=True))
        # A workbook is packed, and UTF-16 puts a zero beside each letter.
        text = data.replace(b"\0", b"").lower()
        if data and (is_zipfile(io.BytesIO(data)) or any(t.encode() in text for t in telltales)):
            upload.discard_file()
            # A fault quotes the file's cells.
            Run.objects.filter(arguments__upload=upload.pk, failed=True).update(outcome=DISCARDED)
        Upload.objects.filter(pk=upload.pk).update(name=player.redact(upload.name))
    for preview in UploadPreview.objects.all():
        if any(telltale in str(preview.content).lower() for telltale in telltales):
            preview.delete()
