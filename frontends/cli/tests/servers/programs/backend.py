"""Builds the wheel that is laid out in `wheel`, after running `build.sh`."""

import shutil
import subprocess
from pathlib import Path


def build_wheel(folder, config_settings=None, metadata_directory=None):
    subprocess.run(["sh", "build.sh"], check=True)
    name = next(Path("wheel").glob("*.dist-info")).stem + "-py3-none-any.whl"
    Path(shutil.make_archive(f"{folder}/wheel", "zip", "wheel")).rename(f"{folder}/{name}")
    return name
