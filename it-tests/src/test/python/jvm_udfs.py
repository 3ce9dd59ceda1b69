"""Compiles JVM UDFs against the Spark distribution under test."""

import subprocess
import zipfile
from pathlib import Path

import pyspark


def build_jar(source_file: Path, output_directory: Path) -> Path:
    """Compiles `source_file`, a Java file in the default package, and returns the path of its jar."""
    classpath = Path(pyspark.__file__).parent / "jars" / "*"
    subprocess.run(
        ["javac", "-proc:none", "--release", "17", "-cp", classpath, "-d", output_directory, source_file],
        check=True,
    )
    jar = output_directory / f"{source_file.stem}.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        for class_file in output_directory.glob("*.class"):
            archive.write(class_file, class_file.name)
    return jar
