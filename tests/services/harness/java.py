"""Compiles and runs the Java programs in tools/services."""

import json
import os
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from tests.services.harness.processes import running, scratch

SOURCES = Path(__file__).resolve().parents[3] / "tools" / "services"
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def spark_jars() -> Path:
    return Path(str(distribution("pyspark").locate_file("pyspark/jars")))


def java(class_path: str, folder: Path, options: Sequence[str] = QUICK_START) -> list[str]:
    """A command that lacks only the main class and its arguments. `folder` is on its class path."""
    return [
        f"{os.environ['JAVA_HOME']}/bin/java",
        f"--class-path={folder}:{class_path}",
        f"-Djava.io.tmpdir={folder}",
        "-Djava.net.preferIPv4Stack=true",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        *options,
    ]


def compiled(
    name: str, class_path: str, folder: Path, options: Sequence[str] = QUICK_START
) -> list[str]:
    """Compiles a class into `folder`, and returns the command that runs it."""
    source = SOURCES / f"{name.rpartition('.')[2]}.java"
    javac = [f"{os.environ['JAVA_HOME']}/bin/javac", *(f"-J{option}" for option in QUICK_START)]
    with running([*javac, "-proc:none", "-d", ".", "-cp", class_path, source], folder) as process:
        process.wait_for_success()
    return [*java(class_path, folder, options), name]


def call(name: str, class_path: str, settings: Mapping[str, Any], seconds: float) -> Any:
    """Runs a program that reads the JSON file in its first argument and writes its second."""
    with scratch(name) as folder:
        (folder / "in.json").write_text(json.dumps(settings))
        command = [*compiled(name, class_path, folder), "in.json", "out.json"]
        with running(command, folder) as process:
            process.wait_for_success(seconds)
        return json.loads((folder / "out.json").read_text())


def hadoop_xml(settings: Mapping[str, str]) -> str:
    entries = "".join(
        f"<property><name>{name}</name><value>{escape(value)}</value></property>\n"
        for name, value in settings.items()
    )
    return f"<configuration>\n{entries}</configuration>\n"
