"""Locates the agent jar that is bundled with this package."""

from pathlib import Path


def jar_path() -> str:
    """Return the absolute path of the jar, for `-javaagent` or `spark.jars`."""
    return str(Path(__file__).resolve().with_name("elementwise-agent.jar"))
