"""A lock for an object store, which has none: a file that its holder keeps rewriting.

A claimant writes its claim and then lists the others, so of two claimants at least one sees its rival. Only the
server's clock is read, from the claims' own times.
"""

import contextlib
import random
import secrets
import threading
import time

from pyarrow import fs

RENEWAL_SECONDS = 1.5
LAPSE_SECONDS = 15.0


class Lease:
    def __init__(self, filesystem: fs.FileSystem, folder: str) -> None:
        self.filesystem, self.folder, self.claim = filesystem, folder, ""
        self.lost = False
        """Whether the holder stalled for so long that another command took over."""
        self.released = threading.Event()
        self.renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def acquire(self) -> bool:
        """False as soon as a rival shows that it lives. A dead one is waited out."""
        self.filesystem.create_dir(self.folder)
        first_seen: dict[str, float] = {}
        while rivals := self._claim():
            self.filesystem.delete_file(self.claim)
            if any(first_seen.setdefault(path, written) != written for path, written in rivals.items()):
                return False
            time.sleep(random.uniform(0.1, 0.5))
        self.renewer.start()
        return True

    def release(self) -> None:
        self.released.set()
        self.renewer.join()
        with contextlib.suppress(OSError):
            self.filesystem.delete_file(self.claim)

    def _claim(self) -> dict[str, float]:
        """Write a claim, remove those that have lapsed, and return when each of the rest was written."""
        # A new name each time, so that only a holder's claim is ever seen to change.
        self.claim = f"{self.folder}/{secrets.token_hex(8)}"
        self._write()
        written = {
            file.path: file.mtime_ns / 1e9 for file in self.filesystem.get_file_info(fs.FileSelector(self.folder))
        }
        now = written.pop(self.claim)
        for path in [path for path, moment in written.items() if now - moment > LAPSE_SECONDS]:
            with contextlib.suppress(FileNotFoundError):
                self.filesystem.delete_file(path)
            del written[path]
        return written

    def _write(self) -> None:
        with self.filesystem.open_output_stream(self.claim) as stream:
            stream.write(b"ray-fold")

    def _keep_renewing(self) -> None:
        while not (self.lost or self.released.wait(RENEWAL_SECONDS)):
            with contextlib.suppress(OSError):
                self.lost = not self.filesystem.get_file_info(self.claim).is_file
                if not self.lost:
                    self._write()
