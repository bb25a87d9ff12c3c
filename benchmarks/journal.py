"""What an interrupted run had finished."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks.parts import MODELS, ROOT


class Journal:
    """It holds as long as no code or model changes. With no path it keeps nothing."""

    def __init__(self, path: Path | None = None, added: Path | None = None) -> None:
        self.path, self.entries = path, dict[str, Any]()
        files = [*ROOT.glob("packages/*/src/**/*.py"), *ROOT.glob("benchmarks/**/*.py"), *([added] if added else [])]
        files += [*ROOT.glob("packages/*/src/**/*.onnx"), *MODELS.glob("*/*.onnx")]
        self.stamp = hashlib.sha256(
            repr([(file, file.stat().st_mtime_ns) for file in sorted(files)]).encode()
        ).hexdigest()
        for line in path.read_text(encoding="utf-8").splitlines() if path and path.exists() else ():
            with suppress(ValueError):  # the last line may be cut short
                stamp, key, value = json.loads(line)
                self.entries |= {key: value} if stamp == self.stamp else {}

    def __contains__(self, key: tuple[object, ...]) -> bool:
        return repr(key) in self.entries

    def __getitem__(self, key: tuple[object, ...]) -> Any:
        return self.entries[repr(key)]

    def __setitem__(self, key: tuple[object, ...], value: object) -> None:
        self.entries[repr(key)] = value
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([self.stamp, repr(key), value]))

    def finish(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
