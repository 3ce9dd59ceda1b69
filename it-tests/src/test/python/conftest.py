"""Command-line options and fixtures for all integration tests. A pytest run starts Spark once."""

import os
import sys
from contextlib import ExitStack
from inspect import signature
from pathlib import Path

import pyspark
import pytest
from pyspark.sql import functions as F

import sessions

TEST_ROOT = Path(__file__).resolve().parent
DEFAULT_AGENT_JAR = TEST_ROOT.parents[3] / "agent/target/elementwise-agent.jar"
SPARK_VERSION = tuple(int(component) for component in pyspark.__version__.split(".")[:2])


def pytest_addoption(parser):
    parser.addoption("--agent", default=str(DEFAULT_AGENT_JAR), metavar="JAR", help="the agent jar to test")
    parser.addoption(
        "--mode", choices=sessions.MASTER_BY_MODE, default="classic", help="the session type and master"
    )
    parser.addoption(
        "--entry",
        choices=["javaagent", "extension", "attach"],
        default="javaagent",
        help="the installation mode: how the agent is loaded into the driver",
    )
    parser.addoption("--conf", action="append", default=[], metavar="KEY=VALUE", help="a Spark setting")
    parser.addoption(
        "--compile",
        choices=["true", "false", "both"],
        default="both",
        help="the values of spark.elementwise.compile to test",
    )
    parser.addoption(
        "--reference-only",
        action="store_true",
        help="validate the expected values: run without the agent, replacing each UDF by its reference",
    )
    parser.addoption("--load-queries", type=int, default=2000, help="how many queries the load test plans")
    parser.addoption(
        "--load-executed",
        type=float,
        default=0.05,
        help="the fraction of --load-queries that is also executed",
    )


def pytest_configure(config):
    if not config.option.reference_only and not Path(config.option.agent).is_file():
        raise pytest.UsageError(f"{config.option.agent} is missing: build it with `mvn package`")


def pytest_generate_tests(metafunc):
    """Parametrizes `compile_mode` by the test's `compile_enabled` marker, or else by `--compile`."""
    if "compile_mode" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("compile_enabled")
    flags_by_option = {"true": [True], "false": [False], "both": [True, False]}
    metafunc.parametrize(
        "compile_mode",
        marker.args if marker else flags_by_option[metafunc.config.option.compile],
        ids=lambda enabled: "compiled" if enabled else "python",
        indirect=True,
    )


def pytest_runtest_setup(item):
    """Applies the `since`, `modes` and `no_reference` markers."""
    since, modes = item.get_closest_marker("since"), item.get_closest_marker("modes")
    if since and SPARK_VERSION < since.args:
        pytest.skip(f"needs Spark {since.args}")
    if modes and item.config.option.mode not in modes.args:
        pytest.skip(f"needs --mode {' or '.join(modes.args)}")
    if item.get_closest_marker("no_reference") and item.config.option.reference_only:
        pytest.skip("has no reference implementation")


@pytest.fixture(scope="session")
def extra_spark_conf():
    """Additional settings for the session. A directory that overrides this needs a separate pytest run."""
    return {}


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory, extra_spark_conf):
    """The session that `--mode` selects, with the agent installed as `--entry` specifies."""
    option = request.config.option
    # Python workers must be able to import the test modules that define UDFs.
    module_directories = sorted({str(TEST_ROOT), *(str(item.path.parent) for item in request.session.items)})
    os.environ["PYTHONPATH"] = os.pathsep.join(module_directories)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_HOME"] = str(Path(pyspark.__file__).parent)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    agent_jar = None if option.reference_only else Path(option.agent).resolve()
    conf = sessions.build_conf(
        agent_jar if option.entry == "javaagent" else None, tmp_path_factory.mktemp("jvm")
    )
    conf.update(extra_spark_conf)
    conf.update(pair.split("=", 1) for pair in option.conf)
    if option.entry == "extension":
        sessions.add_extension(conf, agent_jar)
    with sessions.start_session(option.mode, conf) as session:
        if option.entry == "attach":
            import elementwise_agent  # The other installation modes run without the wheel.

            session.range(1).collect()
            elementwise_agent.enable(session)
        yield session


@pytest.fixture
def set_conf(spark):
    """`set_conf(key, value)` changes a session setting, and restores it when the test ends."""
    with ExitStack() as cleanup:

        def set_value(key, value):
            previous = spark.conf.get(key, None)
            cleanup.callback(
                lambda: spark.conf.unset(key) if previous is None else spark.conf.set(key, previous)
            )
            spark.conf.set(key, value)

        yield set_value


@pytest.fixture
def compile_mode(request, set_conf):
    """Turns the UDF compiler on or off. `pytest_generate_tests` supplies the parameter."""
    set_conf("spark.elementwise.compile", str(request.param).lower())


@pytest.fixture
def udf(request, spark):
    """`udf(function, return_type, reference=None, factory="udf", ...)` creates a Python UDF.

    `factory` names the PySpark function that creates it ("udf", "pandas_udf" or "arrow_udf") and receives
    any further keyword arguments. `reference` is the same computation as a native Column expression, and
    replaces the UDF under `--reference-only`. It must call `F.raise_error` wherever `function` raises.
    """

    def create_udf(function, return_type, reference=None, factory="udf", nondeterministic=False, **options):
        if request.config.option.reference_only:
            return lambda *args, **kwargs: reference(*args, **kwargs).cast(return_type)
        python_udf = getattr(F, factory)(function, return_type, **options)
        return python_udf.asNondeterministic() if nondeterministic else python_udf

    return create_udf


@pytest.fixture
def call_with_fixtures(request):
    """`call_with_fixtures(function)` calls `function`, passing the fixture that each parameter names."""
    return lambda function: function(*map(request.getfixturevalue, signature(function).parameters))
