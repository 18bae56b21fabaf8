import json
import os
from argparse import ArgumentParser
from tempfile import TemporaryFile
from typing import Any

from rankings.intake import dead_letters
from rankings.intake.messages import Message
from rankings.management.queue_base import QueueCommand
from seasons import clock


class Command(QueueCommand):
    help = "Print the messages that were set aside, with their reasons, as JSON lines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--code", help="Only those refused with this code")

    def handle(self, code: str | None, **_: Any) -> None:
        # Printing can wait on a pager or end in a closed pipe, so it comes after the broker's part.
        with TemporaryFile("w+", encoding="utf-8") as lines:
            dead_letters.show_each(code, lambda message: print(_line(message), file=lines))
            lines.seek(0)
            try:
                for line in lines:
                    self.stdout.write(line)
                self.stdout.flush()
            except BrokenPipeError:
                # The reader has had enough, as `head` does. Python flushes once more at its exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.stdout.fileno())


def _line(message: Message) -> str:
    line = {
        "code": message.code,
        "detail": str(message.refusal),
        "message_id": message.message_id,
        "sent_at": clock.to_datetime(message.sent_at).isoformat(timespec="seconds"),
        "body": message.body.decode(errors="backslashreplace"),
    }
    return json.dumps(line, ensure_ascii=False)
